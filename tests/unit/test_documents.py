"""Reading the documents of `multiref correct`, and writing their corrections."""

import io
import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.correction import Correction, Edit, display, streams
from fairseq_multiref.correction.documents import CorrectionPrinter, Document, Rewriter
from fairseq_multiref.errors import InputError


def test_a_file_that_changed_meanwhile_is_not_overwritten(tmp_path):
    paths = [tmp_path / "first", tmp_path / "second"]
    for path in paths:
        path.write_text("go")
    documents = [Document(str(path), None) for path in paths]
    rewriter = Rewriter(documents)
    for document in documents:
        rewriter.add(document, [Correction("go", [Edit(0, 2, "goes")])])
    paths[1].write_text("newer")
    with pytest.raises(InputError, match="second changed while"):
        rewriter.write()
    assert [path.read_text() for path in paths] == ["go", "newer"]


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("text", "a\ngoes\n"),
        ("diff", "{0}:1: a\n{0}:2: [-go-]{{+goes+}}\n"),
        ("json", '{{"file": "{0}", "line": 1, "source": "a", "text": "a", "edits": []}}\n{{"file": "{0}", "line": 2'),
    ],
)
def test_lines_of_several_files_say_where_they_are_from(capsys, form, expected):
    blocks = [Correction("\ufeffa\r\n"), Correction("go", [Edit(0, 2, "goes")])]
    CorrectionPrinter(form, names_lines=True, only_changed=False).print(Document(__file__, None), blocks)
    assert capsys.readouterr().out.startswith(expected.format(__file__))


def test_control_characters_are_shown_and_not_obeyed():
    line = Correction("a\x1b[2J go\x9b", [Edit(6, 8, "goes", 1.0)])
    assert display.as_diff(line, colour=False) == r"a\u001b[2J [-go-]{+goes+}\u009b"
    assert display.as_json(line).isprintable()
    assert json.loads(display.as_json(line))["text"] == line.text


class Trickle(io.BytesIO):
    def read1(self, size):
        return super().read1(min(size, 3))


@given(
    text=st.lists(st.sampled_from(["a", "word " * 20, "他", "𠮷", ".", "\n", "\r", "\r\n"]), max_size=60).map("".join),
    encoding=st.sampled_from(["utf-8", "utf-16", "gb18030"]),
    kind=st.sampled_from([io.BytesIO, Trickle]),
)
def test_blocks_are_whole_lines_however_the_bytes_arrive(text, encoding, kind):
    blocks = list(streams.read_blocks(kind(text.encode(encoding)), "in", encoding))
    assert "".join(blocks) == text
    assert [line for block in blocks for line in block.splitlines(True)] == text.splitlines(True)


@pytest.mark.parametrize("size", [255, 256, 257, 1024])
def test_a_line_on_an_open_pipe_is_not_kept_waiting(size):
    line, (output, feed) = "a" * (size - 1) + "\n", os.pipe()
    os.set_blocking(output, False)  # so that a read which would wait ends the stream
    with open(output, "rb") as stream, open(feed, "wb", buffering=0) as writer:
        blocks = streams.read_blocks(stream, "in", "utf-8")
        for _ in range(2):
            writer.write(line.encode())
            assert next(blocks) == line


def test_a_files_blocks_keep_wrapped_sentences_whole():
    for shift in range(64):
        text = "." * shift + "\n" + ("A line " * 7 + "\n" + "and more " * 7 + "\n" + "and the end.\n") * 30
        blocks = list(streams.read_blocks(io.BytesIO(text.encode()), "in", "utf-8"))
        assert len(blocks) > 1 and all(block.startswith("A line") for block in blocks[1:])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"a\n" * 500 + "café\n".encode("cp1252"), "in:501: not valid utf-8; mend the file or give --encoding"),
        ("a\n".encode("utf-16-le"), "in:1: a NUL character"),
        (b"a\r\n" + b"a" * 5000, "in:2: the line is longer than the limit of 4,000"),
    ],
    ids=["encoding", "nul", "long"],
)
def test_bad_input_is_refused_by_line(monkeypatch, data, message):
    monkeypatch.setattr(streams, "MAX_LINE", 4000)
    with pytest.raises(InputError, match=message):
        list(streams.read_blocks(io.BytesIO(data), "in", "utf-8"))


@pytest.mark.parametrize("given", [None, "utf-16", "utf-8-sig"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_a_byte_order_mark_decides_the_encoding_and_is_kept(tmp_path, given, encoding):
    data = "\ufeffcafé\r\n".encode(encoding)
    (tmp_path / "in").write_bytes(data)
    document = Document(str(tmp_path / "in"), given)
    text = "".join(document.blocks())
    assert (text, document.encode(text)) == ("\ufeffcafé\r\n", data)
