"""What the guards of `multiref correct` do to F0.5, and to correct prose."""

import re
from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from pydoc_data.topics import topics

from common import measure, publish
from correcting import detokenize, generate

from fairseq_multiref import Corrector
from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.scoring import Scorer, read_hypotheses
from fairseq_multiref.text.sentences import split_sentences


def conll13(args: Namespace) -> list[Record]:
    return read_corpus(args.data / "conll13" / "official_2013-preprocessed.m2")


def scores(gold: list[Record], outputs: Sequence[str]) -> dict[str, str]:
    score = Scorer(gold, "conll14").score(outputs)
    return {"P": f"{100 * score.precision:.1f}", "R": f"{100 * score.recall:.1f}", "F0.5": f"{100 * score.f:.1f}"}


def confidence(corrector: Corrector, gold: list[Record]) -> None:
    drafts, rows = corrector.propose([record.source for record in gold], markup="plain"), []
    for min_confidence in (0.0, 0.1, 0.2, 0.3, 0.4):
        outputs = [draft.at(min_confidence).text for draft in drafts]
        rows.append({"--min-confidence": min_confidence} | scores(gold, outputs))
    publish("confidence", rows)


def guards(corrector: Corrector, args: Namespace, scratch: Path) -> None:
    """The model's own output against the guarded one, on the test set."""
    gold = read_corpus(args.data / "conll14" / "official-2014.combined.m2")
    sources = [record.source for record in gold]
    (scratch / "log").write_text(measure(*generate(args.english, sources, scratch / "raw")).output)
    systems = {
        "The model's own output": read_hypotheses(scratch / "log", len(gold)),
        "multiref correct": [result.text for result in corrector.correct(sources, markup="plain")],
    }
    publish("guards", [{"System": name} | scores(gold, outputs) for name, outputs in systems.items()])


def is_sentence(text: str) -> bool:
    return 6 <= len(text.split()) <= 35 and text[0].isupper() and text.endswith(".")


def plain_sentences(paragraphs: Iterable[str]) -> list[str]:
    """The sentences that have no code or figures, each once."""
    sentences = {sentence for paragraph in paragraphs for sentence in split_sentences(" ".join(paragraph.split()))}
    return sorted(text for text in sentences if is_sentence(text) and re.fullmatch(r"[A-Za-z ,.;’'()-]+", text))


def correct_prose(args: Namespace) -> dict[str, list[str]]:
    """Sentences that need no correction, by their origin."""
    references = [path.read_text().splitlines() for path in sorted((args.data / "gmeg" / "wiki").glob("ref*"))]
    votes = [Counter(versions).most_common(1)[0] for versions in zip(*references, strict=True)]
    manual = [paragraph for topic in topics.values() for paragraph in topic.split("\n\n")]
    return {
        "Wikipedia, as three of GMEG's four annotators have it": [
            detokenize(text) for text, count in votes if count >= 3 and is_sentence(text)
        ],
        "Python's language reference": plain_sentences(text for text in manual if not re.search(r"(?m)^[ *+|]", text)),
    }


def false_edits(corrector: Corrector, args: Namespace) -> None:
    rows = []
    for origin, sentences in correct_prose(args).items():
        edited = sum(bool(result.edits) for result in corrector.correct(sentences))
        rows.append({"Correct prose": origin, "Sentences": len(sentences), "Edited": edited})
    publish("false-edits", rows)


def run(args: Namespace, scratch: Path) -> None:
    corrector = Corrector.load(args.english)
    confidence(corrector, conll13(args))
    guards(corrector, args, scratch)
    false_edits(corrector, args)
