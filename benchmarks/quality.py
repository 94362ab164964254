"""Whether guided search gives beam search's output and score, on all of CoNLL-14."""

from argparse import Namespace
from pathlib import Path

from common import measure, publish
from decoding import BATCH_TOKENS, outputs
from inputs import make_bins

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.network.vocabulary import Vocabulary
from fairseq_multiref.scoring import Scorer, read_hypotheses

SEARCHES = {"beam 12, fp32": []} | {
    f"guided, {kind}": ["--search", "guided", "--precision", kind] for kind in ("fp32", "bf16", "int8")
}


def run(args: Namespace, scratch: Path) -> None:
    gold = read_corpus(args.data / "conll14" / "official-2014.combined.m2")
    bins = make_bins(
        [Record(record.id, record.source) for record in gold], "test", Vocabulary.like(args.english), scratch
    )
    rows, beam = [], None
    for name, flags in SEARCHES.items():
        command = [*bins.ours("fairseq-generate"), "--path", args.english, "--beam", 12, "--max-tokens", BATCH_TOKENS]
        if "int8" in flags:
            command.append("--cpu")
        done = measure(*command, *flags)
        beam = beam or outputs(done)
        (scratch / name).write_text(done.output)
        score = Scorer(gold, "conll14").score(read_hypotheses(scratch / name, len(gold)))
        rows.append(
            {
                "Search": name,
                "Same output": f"{len(outputs(done).items() & beam.items()) / len(gold):.1%}",
                "F0.5": f"{100 * score.main:.2f}",
            }
        )
    publish("quality", rows)
