import re

import pytest
from corpus_files import ROWS, SAVED, WRITERS, a_line, read, sentences
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_multiref.corpus import read_corpus
from fairseq_multiref.corpus.m2 import format_m2, parse_m2
from fairseq_multiref.errors import InputError


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("format", WRITERS)
def test_files_as_people_save_them(tmp_path, format, saved):
    assert read(tmp_path / "corpus", SAVED[saved](WRITERS[format](ROWS))) == ROWS


@pytest.mark.parametrize("format", ["para", "st", "jsonl", "json", "fcgec"])
@settings(max_examples=50)
@given(
    rows=st.lists(st.tuples(sentences, st.lists(sentences, min_size=1, max_size=3).map(tuple)), min_size=1, max_size=4)
)
def test_any_text_reads_back(tmp_path, format, rows):
    assert read(tmp_path / "corpus", WRITERS[format](rows)) == rows


def test_an_encoding_that_is_named_is_used(tmp_path):
    (tmp_path / "corpus").write_bytes(WRITERS["para"](ROWS).encode("utf-16")[2:])
    assert [(one.source, one.references) for one in read_corpus(tmp_path / "corpus", encoding="utf-16")] == ROWS


def test_markers_never_become_targets(tmp_path):
    text = "id\tsource\treference\n1\t好。\t没有错误\n2\t坏\t无法标注\n3\t去了\t句意不明\t他去了\t[缺失成分]去了\t\n"
    assert read(tmp_path / "corpus", text) == [("好。", ("好。",)), ("坏", ()), ("去了", ("他去了",))]


def test_quotes_that_a_spreadsheet_added_go(tmp_path):
    assert read(tmp_path / "corpus", '1\t"He say ""no""."\t"No."\n') == [('He say "no".', ('"No."',))]


def test_m2_edits(tmp_path):
    lines = ["S He go to the school", a_line(3, 4, "-NONE-"), a_line(1, 2, "goes||went"), a_line(5, 5, ".")]
    lines += [a_line(-1, -1, "-NONE-", 1, "noop"), a_line(0, 1, "", 2, "Um"), a_line(3, 4, "", 2), "", "S Fine ."]
    assert read(tmp_path / "corpus", "\n".join(lines)) == [
        ("He go to the school", ("He goes to school .", "He go to the school", "He go to school")),
        ("Fine .", ("Fine .",)),
    ]


@given(st.lists(st.sampled_from(["S a b", "S", "", "A 0 1", a_line(0, 1, "c"), a_line(9, 2, "|"), "T0 a"]) | st.text()))
def test_m2_parses_or_names_the_line(lines):
    try:
        blocks = list(parse_m2(lines, "f"))
    except InputError as error:
        assert re.match(r"f:\d+: expected", str(error))
    else:
        assert format_m2(blocks).split() == " ".join(lines).split()
        assert all(block.corrected() for block in blocks)


def test_line_aligned_files(tmp_path):
    for name, text in {"s": "a \n\nb\n\n", "r0": "c\n\nd", "r1": "e\n\n\n", "short": "c\n"}.items():
        (tmp_path / name).write_text(text)
    records = read_corpus(",".join(str(tmp_path / name) for name in ("s", "r0", "r1")))
    assert [(record.source, record.targets) for record in records] == [("a", ["c", "e"]), ("b", ["d"])]
    with pytest.raises(InputError, match=r"short has 1 lines, but its source .* has 3"):
        read_corpus(f"{tmp_path}/s,{tmp_path}/short")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("", "no sentences"),
        ("S\ta\nT\tb\nT b\n", ":3: expected 'S<TAB>"),
        ("1\ta\tb\nHe go\tHe goes\n", ":2: expected 'id<TAB>"),
        ("1,He go,He goes\n2,He go, she go,He goes, she goes\n", ":2: a sentence that holds ',' must be in quotation"),
        ('1,He go,He goes\n2,"He go,He goes\n3,We goes,We go\n', ":2: quotation marks don't pair up"),
        ("n/a\tHe go.\tHe goes.\n2\tWe goes.\tWe go.\n3\tI is.\tI am.\n", ":1: expected 'id<TAB>"),
        ("He go.\nWe goes.\tWe go.\nI is.\tI am.\n", ":1: expected a source and a reference"),
        ("Learner\tTutor\nWe goes.\tWe go.\n", ":1: this may be a header"),
        ("ann\tWe goes.\tWe go.\nbob\tI is.\tI am.\n", "column 2 doesn't look like corrections of column 1"),
        ("1\tWe goes.\tWe go.\tB2\n" * 5, "column 4 doesn't look like corrections of column 2"),
        ("source,target,prediction\na,b,c\n", ":1: the references could be 'target' or 'prediction'"),
        ("better,source\nWe go.,We goes.\n", ":1: the column 'better' may hold references"),
        ("1\t0\ta\n2\t0\tb\n3\tc\n", ":3: expected 'number<TAB>count"),
        ('[\n{\n"source": "a",\n}\n]', ":3: not JSON"),
        ('```\n[\n{\n"source": "a"\n}\n]\n```', ":1: not JSON"),
        ('{\n"a": {"source": "b"},\n"a": {"source": "c"}\n}', "the key 'a' occurs twice"),
        ('[{"source": "a"}, 7]', ": record 2: expected"),
        ('{"instruction": "Mend it", "input": "He go", "output": "He goes"}', ":1: the source could be"),
        ('{"source": "He go", "better": "He goes"}', ":1: 'better' may hold references"),
        ('<TEXT id="1">a</TEXT>\n<CORRECTION>b\n<TEXT id="2">c</TEXT>', ":2: <CORRECTION> lacks its other half"),
        ('{"source": "\\ud83d"}', ":1: not a JSON object"),
        ("1\t\tb\n", ":1: the source is empty"),
        ('{"source": "a"}\n{"source": "a", \n', ":2: not a JSON object"),
        ('{"source": "a", "references": [1]}\n', ":1: a reference is not a string"),
        ("S a b\nA 0 1|||x\n", ":2: expected an M2 line"),
    ],
)
def test_bad_files_are_named(tmp_path, data, message):
    with pytest.raises(InputError, match=f"corpus.*{message}"):
        read(tmp_path / "corpus", data)
