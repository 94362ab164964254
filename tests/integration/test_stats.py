import json
import os
import subprocess

from commands import BIN, run
from corpus_files import a_line
from toy_task import write_jsonl

ROWS = [
    ("a b c d e f g h i j", ["a b c d e f g x y z", "a b c d e f g h i j"]),
    ("a", ["x y"]),
    ("a", ["x y"]),
    ("b c", ["没有错误"]),
    ("d", ["无法标注"]),
]


def test_figures(tmp_path):
    corpus = write_jsonl(tmp_path / "corpus", ROWS)
    report = json.loads(run("multiref", "stats", corpus, "--json").out)
    assert {label: count for label, count in report.pop("histogram").items() if count} == {
        "0": 2,
        "to 0.3": 1,
        "over 1": 1,
    }
    assert report == {
        "corpus": str(corpus),
        "sources": 5,
        "references": 6,
        "references_per_source": 1.2,
        "distinct_sources": 4,
        "sources_without_references": 1,
        "pairs": 4,
        "pairs_per_source": 1.3333,
        "share_with_several": 0.3333,
        "share_unchanged_sources": 0.3333,
        "share_unchanged_pairs": 0.5,
        "mean_edit_rate": 0.575,
        "unit": "words",
    }


def test_the_language_option_overrides_the_script(tmp_path):
    """More Latin words than Chinese characters look like English."""
    corpus = tmp_path / "corpus.m2"
    corpus.write_text("S 用 Python and Go 写\n" + a_line(4, 5, "写 了") + "\n")
    for language, source, unit in ("auto", "用 Python and Go 写", "words"), ("zh", "用Python and Go写", "characters"):
        assert json.loads(run("multiref", "stats", corpus, "--json", "--language", language).out)["unit"] == unit
        run("multiref", "convert", corpus, "--to", "lines", "-o", tmp_path / "sources", "--language", language)
        assert (tmp_path / "sources").read_text() == source + "\n"
    cleaning = ["multiref", "convert", corpus, "-o", tmp_path / "out.jsonl", "--clean", "spaces"]
    run(*cleaning, check=False).refuses("--language zh")
    run(*cleaning, "--language", "zh")


def test_the_table_and_the_picture(tmp_path):
    corpora = [write_jsonl(tmp_path / r"$\a$", ROWS), write_jsonl(tmp_path / "sources", [("他去了", [])])]
    printed = " ".join(run("multiref", "stats", *corpora, "--plot", tmp_path / "rates.png").out.split())
    assert all(row in printed for row in ("share with several 33.3% -", "unit words characters", "over 1 1 25.0% ###"))
    assert (tmp_path / "rates.png").read_bytes().startswith(b"\x89PNG")
    run("multiref", "stats", *corpora, "--plot", tmp_path / "rates.doc", check=False).refuses(".png")


def test_a_terminal_that_lacks_a_character(tmp_path):
    line = [BIN / "multiref", "stats", write_jsonl(tmp_path / "语料", ROWS)]
    assert rb"\u8bed" in subprocess.check_output(line, env=os.environ | {"PYTHONIOENCODING": "ascii"})
