"""From the user's texts to their corrections."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import regex

from ..text.english import mostly_tokenized
from ..text.tokenization.base import UNKNOWN
from .confidence import CHINESE_MIN_CONFIDENCE, ENGLISH_MIN_CONFIDENCE
from .markdown import MarkdownReader
from .options import CorrectionOptions, as_list
from .passages import Passage, PassageLayout
from .protection import Protection
from .results import Correction, Draft, ProposedEdit, check_confidence
from .sentence_edits import SentenceEdits
from .sentences import Sentence, split_passage
from .views import EnglishView, View

if TYPE_CHECKING:
    from ..decoding import Decoder

MAX_DECODINGS = 2  # of one sentence: the second holds fixed what the guards refused in the first

_SENTENCES_AT_A_TIME = 1024
_SURROGATE = regex.compile(r"\p{Cs}")  # a Python string may hold one, and no tokenizer takes it

PassageFinder = Callable[[str], list[PassageLayout]]


class _Job(NamedTuple):
    """A sentence to correct, and where its edits go."""

    draft: Draft
    passage: Passage
    sentence_edits: SentenceEdits


def _passage_finder(options: CorrectionOptions) -> PassageFinder:
    """A function to call with each block of one document, in order."""
    if options.markup == "plain" or (options.markup == "auto" and options.tokenized):
        return lambda block: [PassageLayout(0, len(block))]
    return MarkdownReader(is_markdown=options.markup == "markdown").read


class Corrector:
    """Corrects text of any length, and leaves all that it doesn't correct exactly as it was."""

    def __init__(self, decoder: Decoder) -> None:
        self.decoder = decoder

    @classmethod
    def load(
        cls,
        checkpoint: str | Path,
        *,
        device: str | None = None,
        precision: str = "auto",
        beam: int = 12,
        edit_level: int | None = None,
        rerank: str | None = None,
        rerank_lm: str | None = None,
        consensus_threshold: float | None = None,
        edit_bias: float | None = None,
    ) -> Self:
        """Loads a checkpoint, an ensemble ("a.pt:b.pt"), or a Hugging Face BART by its name or folder.

        `device` is a GPU by default, if there is one. The other options mean what they do to fairseq-generate. Those
        left at None take the values that `multiref tune` stored in the checkpoint, if any.
        """
        from ..decoding import DecodingOptions, load_decoder

        options = DecodingOptions(
            beam=beam,
            precision=precision,
            edit_level=edit_level,
            rerank=rerank,
            rerank_lm=rerank_lm,
            consensus_threshold=consensus_threshold,
            edit_bias=edit_bias,
        )
        decoder = load_decoder(checkpoint, options, device=device)
        decoder.release_originals()
        return cls(decoder)

    def correct(self, texts: Iterable[str], *, min_confidence: float | None = None, **options: Any) -> list[Correction]:
        """One correction for each text. A text may be a sentence or a whole document.

        Edits below `min_confidence` are held back. By default that is the model's tuned value, or else the one for
        the sentence's language. `options` are those of `CorrectionOptions`: protect, edit_names, guard_meaning,
        markup, language and tokenized.
        """
        check_confidence(min_confidence)
        return [draft.at(min_confidence) for draft in self.propose(texts, **options)]

    def correct_blocks(
        self, blocks: Iterable[str], *, min_confidence: float | None = None, **options: Any
    ) -> Iterator[Correction]:
        """Like `correct`, for one document that arrives in blocks of whole lines. Each block is answered at once."""
        check_confidence(min_confidence)
        settings = CorrectionOptions(**options)
        find_passages = _passage_finder(settings)
        for block in blocks:
            (draft,) = self._propose([(block, find_passages)], settings)
            yield draft.at(min_confidence)

    def propose(self, texts: Iterable[str], **options: Any) -> list[Draft]:
        """Like `correct`, but each result can then be read at any minimum confidence, with `Draft.at`."""
        settings = CorrectionOptions(**options)
        return self._propose([(text, _passage_finder(settings)) for text in as_list(texts)], settings)

    def _propose(self, texts: list[tuple[str, PassageFinder]], options: CorrectionOptions) -> list[Draft]:
        drafts, passages = [], []
        for text, find_passages in texts:
            drafts.append(Draft(text))
            readable = _SURROGATE.sub(UNKNOWN, text)
            passages += [(drafts[-1], Passage(readable, layout)) for layout in find_passages(readable)]

        jobs = self._jobs(passages, options)
        while chunk := list(islice(jobs, _SENTENCES_AT_A_TIME)):
            self._decode([job.sentence_edits for job in chunk])
            for job in chunk:
                self._add_to_draft(job)
        return drafts

    def _jobs(self, passages: list[tuple[Draft, Passage]], options: CorrectionOptions) -> Iterator[_Job]:
        """A job for each sentence that has words and that the model can read."""
        tokenizer = self.decoder.tokenizer
        default_tokenized = options.tokenized
        if default_tokenized is None:
            default_tokenized = mostly_tokenized(passage.text for _, passage in passages)
        for draft, passage in passages:
            protection = Protection(passage, options, tokenizer)
            for sentence in split_passage(passage, options, default_tokenized, self._fits):
                if not any(map(str.isalpha, sentence.text)):
                    continue
                if not self._can_read(sentence):
                    draft.unreadable += 1
                    continue
                protection.add(sentence)
                yield _Job(
                    draft, passage, SentenceEdits(self._view(sentence), protection, tokenizer, options.guard_meaning)
                )

    def _decode(self, pending: list[SentenceEdits]) -> None:
        for _ in range(MAX_DECODINGS):
            if not pending:
                break
            texts = [sentence.view.shown for sentence in pending]
            results = self.decoder.decode(texts, fixed=[list(sentence.fixed) for sentence in pending])
            pending = [
                sentence for sentence, result in zip(pending, results, strict=True) if sentence.judge(result.best)
            ]

    def _add_to_draft(self, job: _Job) -> None:
        draft, passage, outcome = job
        sentence = outcome.sentence
        min_confidence = self.decoder.tuned.min_confidence
        if min_confidence is None:
            min_confidence = CHINESE_MIN_CONFIDENCE if sentence.chinese else ENGLISH_MIN_CONFIDENCE
        for edit in outcome.edits:
            draft.proposed.append(ProposedEdit(passage.source_edit(edit.moved(sentence.part.start)), min_confidence))
        draft.held_back.update(outcome.held_back)
        if outcome.derailed:
            draft.fallbacks += 1

    def _can_read(self, sentence: Sentence) -> bool:
        """Whether the vocabulary has most of the sentence's letters. A tokenizer that drops spaces is for Chinese."""
        tokenizer = self.decoder.tokenizer
        if not sentence.chinese and not tokenizer.keeps_spaces:
            return False
        letters = [character for character in sentence.text if character.isalpha()]
        if sentence.chinese:
            letters = [letter for letter in letters if not letter.isascii()]
        return sum(map(tokenizer.lacks, letters)) <= len(letters) / 2

    def _view(self, sentence: Sentence) -> View:
        if sentence.chinese:
            return View(sentence)
        return EnglishView(sentence, not sentence.tokenized and self.decoder.is_tokenized)

    def _fits(self, sentence: Sentence) -> bool:
        return len(self.decoder.tokenizer.encode(self._view(sentence).shown)) <= self.decoder.max_pieces
