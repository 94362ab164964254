import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.corpus import read_corpus
from fairseq_multiref.corpus.m2 import format_m2, parse_m2
from fairseq_multiref.errors import InputError

ROWS = [("他去学校了昨天。", ("他昨天去学校了。", "昨天他去了学校。")), ("今天天气很好。", ("今天天气很好。",))]


def a_line(start, end, correction, annotator=0, kind="X"):
    return f"A {start} {end}|||{kind}|||{correction}|||REQUIRED|||-NONE-|||{annotator}"


WRITERS = {
    "para": lambda rows: "".join("\t".join([str(n), source, *refs]) + "\n" for n, (source, refs) in enumerate(rows)),
    "st": lambda rows: "\n".join(f"S\t{source}\n" + "".join(f"T\t{ref}\n" for ref in refs) for source, refs in rows),
    "jsonl": lambda rows: "".join(
        json.dumps({"source": s, "references": r}, ensure_ascii=False) + "\n" for s, r in rows
    ),
    "m2": lambda rows: "\n".join(
        f"S {' '.join(source)}\n"
        + "".join(a_line(0, len(source), " ".join(ref), n) + "\n" for n, ref in enumerate(refs))
        for source, refs in rows
    ),
}
SAVED = {
    "clean": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "blank rows": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "gb18030": lambda text: text.encode("gb18030"),
}


def read(path, data):
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    return [(record.source, tuple(record.targets)) for record in read_corpus(path)]


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("format", WRITERS)
def test_files_as_people_save_them(tmp_path, format, saved):
    assert read(tmp_path / "corpus", SAVED[saved](WRITERS[format](ROWS))) == ROWS


sentences = (
    st.text(st.characters(exclude_categories=["Cs", "Cc", "Cf", "Cn", "Co"]), min_size=1).map(str.strip).filter(bool)
)


@pytest.mark.parametrize("format", ["para", "st", "jsonl"])
@given(
    rows=st.lists(st.tuples(sentences, st.lists(sentences, min_size=1, max_size=3).map(tuple)), min_size=1, max_size=4)
)
def test_any_text_reads_back(tmp_path, format, rows):
    assert read(tmp_path / "corpus", WRITERS[format](rows)) == rows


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
        ("1,He go,He goes\n", ":1: expected 'id<TAB>"),
        ('[\n{\n"source": "a"\n}\n]', ":1: not a JSON object on one line"),
        ('{"source": "\\ud83d"}', ":1: not a JSON object"),
        ("1\t\tb\n", ":1: the source is empty"),
        ('{"source": "a"}\n{"source": "a", \n', ":2: not a JSON object"),
        ('{"source": "a", "references": "b"}\n', ":1: expected"),
        ("S a b\nA 0 1|||x\n", ":2: expected an M2 line"),
        (("1\t中文句子\t中文的句子\n" * 9).encode() + b"2\t\xff\t\xe4\n", ":10: not valid"),
    ],
)
def test_bad_files_are_named(tmp_path, data, message):
    with pytest.raises(InputError, match=f"corpus.*{message}"):
        read(tmp_path / "corpus", data)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("mucgec/MuCGEC_dev.txt", 1137),
        ("mucgec/MuCGEC_test.txt", 6000),
        ("nacgec/nacgec.dev.ref.para", 500),
        ("conll13/official_2013-preprocessed.m2", 1381),
        ("conll14/official-2014.combined.m2", 1312),
        ("nlpcc2018_test/gold-zh-test.m2", 2000),
        ("nlpcc2018_test/nlpcc2018_official.ref.m2.char", 2000),
        ("jfleg/dev.src,jfleg/dev.ref0,jfleg/dev.ref3", 754),
        ("gmeg/wiki/source,gmeg/wiki/ref0", 992),
    ],
)
def test_real_corpora(shared, name, count):
    assert len(read_corpus(",".join(str(shared / "data" / part) for part in name.split(",")))) == count
