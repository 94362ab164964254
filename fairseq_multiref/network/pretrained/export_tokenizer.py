"""A vocabulary as a tokenizer of transformers, which gives the model just the ids that this package does."""

from typing import Any

import tokenizers
import transformers
from tokenizers import Regex, decoders, models, normalizers, processors

from ...errors import InputError
from ...text.normalising import INVISIBLE
from ...text.tokenization import SPECIALS, Characters, SentencePiece, SpacedWordPiece, Tokenizer, Unigram, WordPiece
from ...text.tokenization.base import SPACE, UNK, UNKNOWN
from ...text.tokenization.huggingface import WORD_CHARACTER
from ..vocabulary import Vocabulary


def _as_bpe(tokenizer: Tokenizer) -> Any:
    """A tokenizer that `multiref prepare` trained, as BPE.

    Characters need no merges, and sentencepiece numbers its pieces in the order in which it merges them.
    """
    ids = {symbol: index for index, symbol in enumerate(tokenizer.symbols)}
    merges = []
    for piece in tokenizer.symbols[len(SPECIALS) :]:
        halves = [(piece[:cut], piece[cut:]) for cut in range(1, len(piece))]
        merges += [(left, right) for left, right in halves if left in ids and right in ids]
    is_sentencepiece = isinstance(tokenizer, SentencePiece)
    backend = tokenizers.Tokenizer(models.BPE(ids, merges, unk_token=UNK, fuse_unk=is_sentencepiece))
    steps: list[Any] = [normalizers.Replace(SPACE, UNKNOWN), normalizers.Replace(" ", SPACE)]
    if is_sentencepiece:
        steps.append(normalizers.Prepend(SPACE))
    backend.normalizer = normalizers.Sequence(steps)
    backend.decoder = decoders.Sequence([decoders.Replace(SPACE, " "), decoders.Fuse(), decoders.Strip(" ", 1, 0)])
    return backend


def _backend(tokenizer: Tokenizer) -> Any:
    if isinstance(tokenizer, Characters | SentencePiece):
        return _as_bpe(tokenizer)
    if isinstance(tokenizer, SpacedWordPiece | Unigram):
        raise InputError("--huggingface can't hold the tokenizer of a BERT or XLM-R; --fairseq takes any")
    backend = tokenizers.Tokenizer.from_str(tokenizer.model)
    if isinstance(tokenizer, WordPiece):  # BERT's own decoder puts a space after every Chinese character
        needless = Regex(f"(?<!{WORD_CHARACTER}) | (?!{WORD_CHARACTER})")
        backend.decoder = decoders.Sequence(
            [decoders.WordPiece(cleanup=False), decoders.Fuse(), decoders.Replace(needless, "")]
        )
    return backend


def export_tokenizer(vocabulary: Vocabulary, max_length: int) -> Any:
    """The `vocabulary` as a tokenizer of transformers, for a model that takes up to `max_length` tokens.

    It adds <s>, the default edit level and </s> itself. Special tokens that a user types are ordinary text.
    """
    assert vocabulary.tokenizer
    backend, levels = _backend(vocabulary.tokenizer), vocabulary.levels
    steps = [normalizers.Replace(Regex(INVISIBLE), ""), normalizers.NFC()]
    steps += [normalizers.Replace(Regex(r"[\s\x1c-\x1f]+"), " "), normalizers.Strip()]
    if backend.normalizer:
        steps.append(backend.normalizer)
    backend.normalizer = normalizers.Sequence(steps)
    backend.add_special_tokens(SPECIALS + (levels.symbols if levels else []))
    bos, pad, eos, unk = SPECIALS
    first = [bos] if vocabulary.bos else []
    if levels:
        first.append(levels.symbols[levels.default - 1])
    backend.post_processor = processors.TemplateProcessing(
        single=[*first, "$A", eos], special_tokens=[(name, vocabulary.source.index(name)) for name in (*first, eos)]
    )
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend,
        bos_token=bos,
        pad_token=pad,
        eos_token=eos,
        unk_token=unk,
        model_max_length=max_length,
        model_input_names=["input_ids", "attention_mask"],
        split_special_tokens=True,
        clean_up_tokenization_spaces=False,
    )
