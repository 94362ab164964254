"""The parses that errant gets from spaCy's small English model, in batches and with less repeated work."""

from collections.abc import Sequence

import spacy
from spacy.language import Language
from spacy.matcher import Matcher
from spacy.tokens import Doc
from thinc.api import use_ops

_BATCH = 256  # sentences
_ENCODER_BATCH = 64  # in larger batches, the encoder's activations don't fit the processor's cache
_DECIDED_BY_WORD_TAG_AND_DEPENDENCY = {"LOWER", "IS_SPACE", "TAG", "DEP"}

_Match = tuple[int, int, int, int]  # as the attribute ruler has it: a rule's number and key, and the span of tokens


class _CachedRuler:
    """spaCy's attribute ruler, which sets parts of speech by rules, and tries every rule on every token.

    Nearly all rules look at one token's word, tag and dependency label. Here these are tried once for each such triple.
    """

    def __init__(self, nlp: Language) -> None:
        self._ruler = nlp.get_pipe("attribute_ruler")
        self._strings = nlp.vocab.strings
        self._token_rules, self._other_rules = Matcher(nlp.vocab), Matcher(nlp.vocab)
        self._rules_by_triple: dict[tuple[int, ...], list[tuple[int, int]]] = {}
        for number, rule in enumerate(self._ruler.patterns):  # type: ignore[attr-defined]
            for pattern in rule["patterns"]:
                if len(pattern) == 1 and pattern[0].keys() <= _DECIDED_BY_WORD_TAG_AND_DEPENDENCY:
                    self._token_rules.add(str(number), [pattern])
                else:
                    self._other_rules.add(str(number), [pattern])

    def apply(self, doc: Doc) -> None:
        matches: list[_Match] = []
        for key, start, end in self._other_rules(doc, allow_missing=True):
            matches.append((int(self._strings[key]), key, start, end))
        for position, triple in enumerate(map(tuple, doc.to_array(["ORTH", "TAG", "DEP"]).tolist())):
            if triple not in self._rules_by_triple:
                found = self._token_rules(doc[position : position + 1], allow_missing=True)
                self._rules_by_triple[triple] = [(int(self._strings[key]), key) for key, _, _ in found]
            for number, key in self._rules_by_triple[triple]:
                matches.append((number, key, position, position + 1))
        self._ruler.set_annotations(doc, sorted(matches))  # type: ignore[attr-defined]  # later rules win


class Parser:
    def __init__(self) -> None:
        with use_ops("numpy", use_blis=False):  # on batches, numpy's matrix products are faster than spaCy's default
            self.nlp = spacy.load("en_core_web_sm", exclude=["ner", "senter"])
        self._ruler = _CachedRuler(self.nlp)
        self._lemmatizer = self.nlp.get_pipe("lemmatizer")
        known_lemmas = self._lemmatizer.lookups.get_table("lemma_index")  # type: ignore[attr-defined]
        for pos in list(known_lemmas):
            known_lemmas[pos] = set(
                known_lemmas[pos]
            )  # they come as lists, which the lemmatizer searches for each word

    def parse(self, sentences: Sequence[list[str]]) -> list[Doc]:
        """Tags, parses and lemmatizes tokenized sentences."""
        docs = self.nlp.pipe(
            [Doc(self.nlp.vocab, words) for words in sentences],
            batch_size=_BATCH,
            component_cfg={"tok2vec": {"batch_size": _ENCODER_BATCH}},
            disable=["attribute_ruler", "lemmatizer"],
        )
        parsed = []
        for doc in docs:
            self._ruler.apply(doc)
            parsed.append(self._lemmatizer(doc))
        return parsed
