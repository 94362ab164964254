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
    """`sources` is the stock data-bin's input: pieces that start with <s> and any level, which the plugin adds."""

    folder: Path
    sources: Path

    def ours(self, command: str) -> list[object]:
        return [BIN / command, self.folder / "ours", *PLUGIN]

    def stock(self, command: str, precision: str) -> list[object]:
        setting = "STOCK_BF16=" + "1" * (precision == "bf16")
        flags = ["--user-dir", ROOT / "benchmarks" / "stock", "--required-batch-size-multiple", 1]
        return ["env", setting, BIN / command, self.folder / "stock", *flags]


def make_bins(records: Sequence[Record], split: str, vocabulary: Vocabulary, folder: Path) -> Bins:
    (folder / "ours").mkdir(parents=True)
    write_data_bin({split: records}, vocabulary, folder / "ours")
    pairs = [(record.source, target) for record in records for target in record.targets or [record.source]]
    for lang, texts in zip(("src", "tgt"), zip(*pairs, strict=True), strict=True):
        level = [vocabulary.levels.symbols[vocabulary.default_level - 1]] if vocabulary.levels and lang == "src" else []
        lines = (" ".join(["<s>", *level, *vocabulary.tokenizer.encode(text)]) + "\n" for text in texts)
        (folder / f"text.{lang}").write_text("".join(lines))
    flags = ["-s", "src", "-t", "tgt", "--joined-dictionary", "--srcdict", folder / "ours" / "dict.src.txt"]
    measure(BIN / "fairseq-preprocess", *flags, f"--{split}pref", folder / "text", "--destdir", folder / "stock")
    return Bins(folder, folder / "text.src")
