import json
import subprocess
import sys
import zipfile

import pytest
from commands import run
from corpus_files import ROWS, WRITERS, sentences
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.corpus.readers import read_records
from fairseq_multiref.corpus.writers import LINE_WRITERS

OUTPUTS = [ROWS[0][1][0], ROWS[1][0]]
LOG = "".join(f"S-{n}\t{ROWS[n][0]}\nD-{n}\t-1\t{OUTPUTS[n]}\n" for n in (1, 0))


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("para", "fcgec", "m2"):
        (tmp_path / name).write_text(WRITERS[name](ROWS))
    (tmp_path / "log").write_text(LOG)
    (tmp_path / "short").write_text(OUTPUTS[0])
    (tmp_path / "tab").write_text(WRITERS["jsonl"]([("a", ["b"]), ("c\td", ["e"])]))


def convert(line, check=True):
    return run("multiref", "convert", *line.split(), check=check)


@pytest.mark.parametrize("format", ["jsonl", "para", "st"])
@given(st.lists(st.lists(sentences | st.just('"a ""b"" c"'), min_size=1, max_size=3), min_size=1, max_size=3))
def test_what_is_written_reads_back(format, rows):
    records = [Record(str(n), source, tuple(rest)) for n, (source, *rest) in enumerate(rows, 1)]
    assert read_records("\n".join(LINE_WRITERS[format](records)).split("\n"), "f", format) == records


def test_files_are_joined_as_they_are(tmp_path):
    convert("para fcgec -o out.jsonl")
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == [
        {"id": key, "source": source, "references": list(references)}
        for key, (source, references) in zip(["0", "1", "k0", "k1"], ROWS * 2, strict=True)
    ]


def test_line_aligned_files():
    convert("para -o out --to aligned")
    assert [(one.source, tuple(one.targets)) for one in read_corpus("out.src,out.ref0,out.ref1")] == ROWS


def test_an_earlier_run_s_further_references_are_removed(tmp_path):
    for name in ("out.ref2", "out.ref10", "out.ref2.notes"):
        (tmp_path / name).write_text("He goes.\n")
    convert("para -o out --to aligned")
    assert {path.name for path in tmp_path.glob("out*")} == {"out.src", "out.ref0", "out.ref1", "out.ref2.notes"}
    (tmp_path / "out.ref5").write_text("He go.\tHe goes.\n")
    convert("out.ref5 -o out --to aligned", check=False).refuses("out.ref5 is an input")


def test_lines_are_the_sources_or_the_hypotheses(tmp_path):
    convert("para --to lines -o sources")
    convert("para --hyp log --to lines -o outputs")
    assert (tmp_path / "sources").read_text().splitlines() == [source for source, _ in ROWS]
    assert (tmp_path / "outputs").read_text().splitlines() == OUTPUTS


def test_an_m2_file_keeps_its_own_edits(tmp_path):
    convert("m2 -o out.jsonl.gz")
    convert("out.jsonl.gz -o out.m2")
    assert (tmp_path / "out.m2").read_text() == WRITERS["m2"](ROWS) + "\n"


def test_the_bea_submission(tmp_path):
    (tmp_path / "test.orig").write_text("He go home .\nIt rain .\n")
    (tmp_path / "hyp").write_text("He goes  home .\nIt rains .\n")
    convert("test.orig --hyp hyp --to bea -o out.zip")
    with zipfile.ZipFile("out.zip") as archive:
        assert [archive.read(name) for name in archive.namelist()] == [b"He goes home .\nIt rains .\n"]
    (tmp_path / "hyp").write_text("He goes home.\nIt rains.\n")
    convert("test.orig --hyp hyp --to bea -o out.zip", check=False).refuses("the hypotheses are not")


def test_the_mucgec_submission(tmp_path):
    convert("para --hyp log --to mucgec -o out.zip")
    expected = f"0\t{ROWS[0][0]}\t{OUTPUTS[0]}\n1\t{ROWS[1][0]}\t{OUTPUTS[1]}\n"
    assert zipfile.Path("out.zip", "MuCGEC_test.txt").read_text(encoding="utf-8") == expected
    (tmp_path / "empty").write_text(OUTPUTS[0] + "\n\n")
    assert "record 1: the source stands for an empty" in convert("para --hyp empty --to mucgec -o out.txt").err
    assert (tmp_path / "out.txt").read_text() == expected


def test_the_fcgec_submission():
    convert("fcgec --hyp log --to fcgec -o out.zip")
    expected = json.loads(WRITERS["fcgec"](ROWS))
    expected["k0"] |= {"error_flag": 1, "error_type": "*", "correction": OUTPUTS[0]}
    expected["k1"] |= {"error_flag": 0, "error_type": "*", "correction": OUTPUTS[1]}
    assert json.loads(zipfile.Path("out.zip", "predict.json").read_bytes()) == expected


def test_mucgec_s_example_is_reproduced(shared, tmp_path):
    folder = shared / "data" / "mucgec"
    (tmp_path / "hyp").write_text("\n".join(one.references[0] for one in read_corpus(folder / "example_pred_dev.txt")))
    run("multiref", "convert", folder / "MuCGEC_dev.txt", "--hyp", "hyp", "--to", "mucgec", "-o", "out")
    assert (tmp_path / "out").read_text().split() == (folder / "example_pred_dev.txt").read_text().split()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("para -o out.xlsx", "give --to"),
        ("para -o para --to st", "is an input"),
        ("tab -o out.para", "record 2 holds a tab"),
        ("para -o out --to mucgec", "record 0 has 2 predictions"),
        ("para -o out --to mucgec --hyp short", "has 1 sentences but the gold has 2"),
        ("para -o out --to mucgec --hyp log --merge", "can't be cleaned"),
        ("para -o out --to fcgec --hyp log", "its own JSON file"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, line, message):
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    convert(line, check=False).refuses(message)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_no_corpus_command_imports_torch():
    lines = ["convert para -o a.st --clean lang8", "stats para", "leakage --train para --frozen fcgec --out b"]
    program = (
        f"import sys; from fairseq_multiref.cli.main import main; assert not any(main(x.split()) for x in {lines})"
    )
    assert subprocess.call([sys.executable, "-c", program + "; assert 'torch' not in sys.modules"]) == 0
