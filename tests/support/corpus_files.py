"""One small corpus in each format, and the ways that people save files."""

import csv
import io
import json

from hypothesis import strategies as st

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.corpus.formats.values import is_flag, references_in

ROWS = [("他去学校了昨天。", ("他昨天去学校了。", "昨天他去了学校。")), ("今天天气很好。", ("今天天气很好。",))]


def a_line(start, end, correction, annotator=0, kind="X"):
    return f"A {start} {end}|||{kind}|||{correction}|||REQUIRED|||-NONE-|||{annotator}"


def table(rows, separator=",", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n").writerows(rows)
    return text.getvalue()


WRITERS = {
    "tsv": lambda rows: "".join("\t".join([source, *refs]) + "\n" for source, refs in rows),
    "csv": lambda rows: table([source, *refs] for source, refs in rows),
    "lang8": lambda rows: "".join("\t".join(["1", str(len(refs)), source, *refs]) + "\n" for source, refs in rows),
    "json": lambda rows: json.dumps([{"sentence": s, "answers": r} for s, r in rows], ensure_ascii=False, indent=1),
    "yaclc": lambda rows: "".join(
        json.dumps({"sentence_text": s, "sentence_annos": [{"correction": text} for text in r]}, ensure_ascii=False)
        + "\n"
        for s, r in rows
    ),
    "fcgec": lambda rows: json.dumps(
        {
            f"k{n}": {
                "sentence": s,
                "operation": json.dumps([{"Modify": [{"pos": 0, "tag": f"MOD_{len(s)}", "label": r}]}]),
            }
            for n, (s, r) in enumerate(rows)
        },
        ensure_ascii=False,
        indent=4,
    ),
    "cged": lambda rows: "".join(
        f'<DOC>\n<TEXT id="1">\n{s}\n</TEXT>\n' + "".join(f"<CORRECTION>\n{text}\n</CORRECTION>\n" for text in r)
        for s, r in rows
    ),
    "para": lambda rows: "".join("\t".join([str(n), source, *refs]) + "\n" for n, (source, refs) in enumerate(rows)),
    "st": lambda rows: "\n".join(f"S\t{source}\n" + "".join(f"T\t{ref}\n" for ref in refs) for source, refs in rows),
    "jsonl": lambda rows: "".join(
        json.dumps({"source": s, "references": r}, ensure_ascii=False) + "\n" for s, r in rows
    ),
    "m2": lambda rows: "\n".join(
        f"S {' '.join(source)}\n"
        + "".join(
            (a_line(-1, -1, "-NONE-", n, "noop") if ref == source else a_line(0, len(source), " ".join(ref), n)) + "\n"
            for n, ref in enumerate(refs)
        )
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


sentences = (
    st.text(st.characters(exclude_categories=["Cs", "Cc", "Cf", "Cn", "Co"]), min_size=1)
    .map(str.strip)
    .filter(lambda text: Record("", "", (text,)).targets == [text])
    .filter(lambda text: not is_flag(text) and references_in(text, "", "") == [text])
)
