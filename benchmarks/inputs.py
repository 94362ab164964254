"""The same sentences, as data-bins for this plugin and for stock fairseq."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from common import BIN, PLUGIN, ROOT, measure

from fairseq_multiref.corpus import Record
from fairseq_multiref.network.vocabulary import Vocabulary
from fairseq_multiref.training.data.prepare import write_data_bin


@dataclass
class Bins:
    """Two data-bins of the same sentences, `folder`/ours and `folder`/stock.

    `sources` is the text that the stock one was made from: pieces after <s> and any edit level, which the plugin adds
    by itself.
    """

    folder: Path
    sources: Path

    def ours(self, command: str) -> list[object]:
        """The start of a command line that runs a fairseq command with the plugin."""
        return [BIN / command, self.folder / "ours", *PLUGIN]

    def stock(self, command: str, precision: str) -> list[object]:
        """The start of a command line that runs it without the plugin, in "fp32" or "bf16"."""
        setting = "STOCK_BF16=1" if precision == "bf16" else "STOCK_BF16="
        flags = ["--user-dir", ROOT / "benchmarks" / "stock", "--required-batch-size-multiple", 1]
        return ["env", setting, BIN / command, self.folder / "stock", *flags]


def make_bins(records: Sequence[Record], split: str, vocabulary: Vocabulary, folder: Path) -> Bins:
    """Writes both data-bins into `folder`, with the records as their `split`."""
    (folder / "ours").mkdir(parents=True)
    write_data_bin({split: records}, vocabulary, folder / "ours")
    pairs = [(record.source, target) for record in records for target in record.targets or [record.source]]
    source_prefix = ["<s>"]
    if vocabulary.levels:
        source_prefix.append(vocabulary.levels.symbols[vocabulary.default_level - 1])
    sources, targets = zip(*pairs, strict=True)
    for side, prefix, texts in ("src", source_prefix, sources), ("tgt", ["<s>"], targets):
        lines = [" ".join([*prefix, *vocabulary.tokenizer.encode(text)]) + "\n" for text in texts]
        (folder / f"text.{side}").write_text("".join(lines))
    flags = ["-s", "src", "-t", "tgt", "--joined-dictionary", "--srcdict", folder / "ours" / "dict.src.txt"]
    measure(BIN / "fairseq-preprocess", *flags, f"--{split}pref", folder / "text", "--destdir", folder / "stock")
    return Bins(folder, folder / "text.src")
