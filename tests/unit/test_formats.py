"""What is particular to each format, and tables as spreadsheets save them."""

import csv
import json
import logging
import zipfile
from contextlib import suppress

import pytest
from corpus_files import ROWS, WRITERS, read, sentences, table
from hypothesis import assume, given
from hypothesis import strategies as st

from fairseq_multiref import files
from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.corpus.formats.fcgec import corrections
from fairseq_multiref.corpus.readers import READERS, Fields, read_records
from fairseq_multiref.errors import InputError

ENGLISH = [
    ("He go home, every days.", ("He goes home every day.", "He went home, every day.")),
    ('She said "its fine"; he agree.', ('She said "it\'s fine"; he agreed.',)),
    ("Well, nobody know why.", ("Well, nobody knows why.",)),
]
LAYOUTS = {
    "para": (["id", "source", "reference"], [[n, source, *refs] for n, (source, refs) in enumerate(ENGLISH)]),
    "pairs": (["Source", "Target 1", "Target 2"], [[source, *refs] for source, refs in ENGLISH]),
    "lang8": (["no", "count", "sentence", "corrections"], [[1, len(refs), source, *refs] for source, refs in ENGLISH]),
    "st": (["tag", "text"], [row for source, refs in ENGLISH for row in [["S", source], *(["T", r] for r in refs)]]),
}


@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize("separator", "\t,;|")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_tables_as_spreadsheets_save_them(tmp_path, layout, separator, quoting):
    header, rows = LAYOUTS[layout]
    padded = [[*row, "", ""][:5] for row in rows]
    for above in ([], [header], [["Essays of 2024"]], [["Essays"], ["Exported:", "May"], [], header]):
        for body in (rows, [*padded, [""] * 5]):
            assert read(tmp_path / "corpus", table([*above, *body], separator, quoting)) == ENGLISH


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=4), st.sampled_from(",;"))
def test_any_text_reads_back_from_csv(tmp_path, pairs, separator):
    assume(("source", "target") not in pairs)
    text = table([("source", "target"), *pairs], separator)
    assert read(tmp_path / "corpus", text) == [(source, (target,)) for source, target in pairs]


def test_what_is_not_read_is_said(tmp_path, caplog):
    caplog.set_level(logging.INFO)
    rows = [
        ["Essays"],
        ["level", "correction", "original", "correction2", "note"],
        ["B2", "We go.", "We goes.", "We went.", "x"],
    ]
    assert read(tmp_path / "corpus", table([*rows, *rows[1:]])) == [("We goes.", ("We go.", "We went."))] * 2
    assert all(phrase in caplog.text for phrase in (":1: skipped as a title", "'level' is not read", "'note' is not"))


def test_plain_lines_stay_whole(tmp_path):
    lines = ["No, he go.", "Wrong, I said.", "1,000 people come, and go.", '"Yes," she say.', "a\ttab", "Well, well."]
    assert read(tmp_path / "corpus", "\n".join(lines)) == [(line, ()) for line in lines]
    assert read(tmp_path / "corpus", "the , the , the\n" * 3) == [("the , the , the", ())] * 3
    assert read(tmp_path / "corpus", "sentence\nHe go.") == [("He go.", ())]
    assert read(tmp_path / "corpus.csv", table([line] for line in lines[:4])) == [(line, ()) for line in lines[:4]]


def test_an_odd_quotation_mark_between_tabs_is_text(tmp_path):
    assert read(tmp_path / "corpus", '1\t"He go\n2\tand come."\n') == [('"He go', ()), ('and come."', ())]


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("Tutor,Key,Learner\nb,k,a\n", Fields("Learner", ["Tutor"], "Key")),
        ("b\tk\ta\n", Fields("3", ["1"], "2")),
        ("k;a;b\n", Fields("2", id="1")),
        ('{"instruction": "Mend it", "input": "a", "output": "b", "n": "k"}', Fields("input", id="n")),
        ('{"data": [{"x": "a", "y": ["b"], "id": "k"}]}', Fields("x", ["y"])),
    ],
)
def test_field_options(text, fields):
    assert read_records(text.split("\n"), "f", fields=fields) == [Record("k", "a", ("b",))]
    with pytest.raises(InputError, match="no field 'typo'"):
        read_records(text.split("\n"), "f", fields=Fields(fields.source, ["typo"]))


def test_a_format_that_is_named_is_not_doubted():
    assert read_records(["Learner\tTutor"], "f", "tsv") == [Record("1", "Learner", ("Tutor",))]


def test_lang8_rows_with_a_wrong_count_are_kept_and_marked():
    records = read_records(["1\t1\t甲\t乙", "2\t0\t丙", "1\t2\t丁\t戊"], "f")
    assert [(one.references, one.miscounted) for one in records] == [(("乙",), False), ((), False), (("戊",), True)]
    assert read_records([record.to_json() for record in records], "f") == records


def insert(pos, label):
    return {"pos": pos, "tag": "INS_1", "label": label}


@pytest.mark.parametrize(
    ("operations", "expected"),
    [
        ([], ["ABCDE"]),
        ([{"Insert": [insert(-1, "x"), insert(4, "y")]}], ["xABCDEy"]),
        ([{"Switch": [1, 0, 2, 3, 4], "Delete": [0]}, {"Delete": [0]}], ["ACDE", "BCDE"]),
        ([{"Switch": [0, 2, 1]}], ["ACBDE"]),
        ([{"Modify": [{"pos": 1, "tag": "MOD_2+INS_1", "label": "xyz"}]}], ["AxyzDE"]),
        ([{"Modify": [{"pos": 1, "tag": "MOD_3+DEL_1", "label": "xy"}], "Delete": [1]}], ["AxyE"]),
        ([{"Delete": [1], "Insert": [insert(1, "x") | {"tag": "INS_某"}]}], ["AxCDE"]),
        ([{"Modify": [insert(1, "x")]}], ["ABxCDE"]),
        ([{"Switch": [4, 1, 2, 3, 0], "Delete": [1], "Insert": [insert(2, ["xx", "y"])]}], ["ECxxDA", "ECyDA"]),
        (
            [{"Insert": [insert(0, ["x", "y"])], "Modify": [{"pos": 1, "tag": "MOD_1", "label": ["p", "q"]}]}],
            ["AxpCDE", "AxqCDE", "AypCDE", "AyqCDE"],
        ),
    ],
)
def test_fcgec_operations(operations, expected):
    assert corrections("ABCDE", json.dumps(operations)) == expected


@pytest.mark.parametrize(
    "operation",
    [
        [{"Delete": [-1]}],
        [{"Switch": [0, 0]}],
        [{"Insert": [insert(5, "x")]}],
        [{"Insert": [insert(0, [])]}],
        [{"Insert": [insert(0, ["x", "y"])] * 40}],
        [{"Swap": []}],
        "[{",
    ],
)
def test_a_bad_fcgec_operation_is_named(tmp_path, operation):
    with pytest.raises(InputError, match=r"corpus.*record 'k1': \w"):
        read(tmp_path / "corpus", json.dumps({"k1": {"sentence": "ABCDE", "operation": operation}}))


def test_cged_is_not_well_formed():
    text = """<TEXT id="7">\n甲&lt;乙 & 丙\n</TEXT>\n<CORRECTION>丁</CORRECTION>
        <ERROR start_off="1"end_off="1"></ERROR></DOC>
        <TEXT id=""></TEXT><CORRECTION></CORRECTION>
        <DOC><SENTENCE id="A2">戊</SENTENCE><MISTAKE><CORRECTION>己</CORRECTION></MISTAKE></DOC><TEXT>庚</TEXT>"""
    expected = [Record("7", "甲<乙 & 丙", ("丁",)), Record("A2", "戊", ("己",)), Record("4", "庚")]
    assert read_records(text.split("\n"), "f") == expected


def test_a_zip_archive_is_its_files_in_order(tmp_path, monkeypatch):
    path = tmp_path / "corpus.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("in/a", WRITERS["cged"](ROWS).encode("gb18030"))
        archive.writestr("__MACOSX/in/._a", b"\0\5\x16")
        archive.writestr("b", WRITERS["para"](ROWS) + "\n" * 2000)
    assert [(record.source, record.references) for record in read_corpus(path)] == ROWS * 2
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 2000)
    with pytest.raises(InputError, match="larger than the limit"):
        read_corpus(path)
    with pytest.raises(InputError, match="not a zip file"):
        read(path, "text")


PIECES = [
    "\t",
    "\t",
    "\n",
    "\n",
    ",",
    '"',
    "1",
    "0",
    " ",
    "S",
    "T",
    "id",
    "source",
    "ref",
    "He go.",
    "{",
    "}",
    "[",
    "]",
]
PIECES += ['"source":', '"operation":', '"Delete":', '"a"', "<TEXT>", "</TEXT>", "<CORRECTION>", "</CORRECTION>"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from([Fields(), Fields("2"), Fields("a", ["1"])]))
def test_any_file_is_read_or_refused(text, fields):
    for format in [None, *READERS]:
        with suppress(InputError):
            assert all(record.source or record.m2 for record in read_records(text.split("\n"), "f", format, fields))
