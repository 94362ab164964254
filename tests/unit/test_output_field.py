"""A file that holds a system's output beside other text is scored by the output, or not at all."""

import csv
import io
import json

import pytest
from scored_sentences import OUTPUT, RIGHT, SOURCES

from fairseq_multiref.errors import InputError
from fairseq_multiref.scoring import read_hypotheses


def table(rows, separator):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


FORMS = {
    "jsonl": lambda rows: "".join(json.dumps(row) + "\n" for row in rows),
    "json": lambda rows: json.dumps(rows, indent=1),
    "json by id": lambda rows: json.dumps({f"k{number}": row for number, row in enumerate(rows)}),
    "csv": lambda rows: table(rows, ","),
    "tsv with a title": lambda rows: "Results\n" + table(rows, "\t"),
}
NUMBERS = [1, 2, 3, 4, 5]


@pytest.fixture
def read(tmp_path):
    def hypotheses(form, columns, field=None):
        rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
        (tmp_path / "hyp").write_text(FORMS[form](rows))
        return read_hypotheses(tmp_path / "hyp", len(rows), field=field).texts

    return hypotheses


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "columns",
    [
        {"source": SOURCES, "target": RIGHT, "pred": OUTPUT},
        {"source": SOURCES, "references": [[text] for text in RIGHT], "prediction": OUTPUT},
        {"id": NUMBERS, "src": SOURCES, "Hyp": OUTPUT, "ref1": RIGHT, "ref2": RIGHT, "domain": ["news"] * 5},
        {"input": SOURCES, "output": RIGHT, "model_output": OUTPUT, "score": NUMBERS},
        {"source": SOURCES, "label": RIGHT, "generated_text": OUTPUT},
        {"source": SOURCES, "output": OUTPUT, "model": ["bart-base"] * 5},
        {"source": SOURCES, "target": OUTPUT, "seconds": NUMBERS},
        {"source": SOURCES, "my_model": OUTPUT},
    ],
    ids=" ".join,
)
def test_the_output_is_read(read, form, columns):
    assert read(form, columns) == OUTPUT


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "columns",
    [
        {"target": RIGHT, "mine": OUTPUT},
        {"references": RIGHT, "output": OUTPUT},
        {"references": RIGHT, "text": OUTPUT},
        {"correction": RIGHT, "mine": ["the the the"] * 5},
        {"teacher": RIGHT, "mine": OUTPUT},
        {"target": RIGHT, "mine": ["x"] * 5},
        {"target": RIGHT, "mine": [""] * 5},
        {"pred1": RIGHT, "pred2": OUTPUT},
        {"pred": RIGHT, "mine": OUTPUT},
    ],
    ids=" ".join,
)
def test_two_candidates_need_the_user_to_choose(read, form, columns):
    first, second = columns
    with pytest.raises(InputError, match=f"could be in '{first}' or '{second}'; give --hyp-field"):
        read(form, {"source": SOURCES} | columns)
    if any(columns[second]):
        assert read(form, {"source": SOURCES} | columns, field=second) == columns[second]


@pytest.mark.parametrize("form", FORMS)
def test_a_reference_never_stands_in_for_a_missing_output(read, form):
    with pytest.raises(InputError, match="no hypotheses"):
        read(form, {"source": SOURCES, "target": RIGHT, "pred": [None] * 5})


def test_an_output_beside_a_chat_or_a_prompt(read):
    chats = [
        [{"role": "user", "content": source}, {"role": "assistant", "content": right}]
        for source, right in zip(SOURCES, RIGHT, strict=True)
    ]
    assert read("jsonl", {"messages": chats}) == RIGHT
    assert read("jsonl", {"messages": chats, "source": ["lang8"] * 5, "pred": OUTPUT}) == OUTPUT
    assert read("jsonl", {"messages": chats, "mine": OUTPUT}, field="mine") == OUTPUT
    assert read("jsonl", {"messages": chats, "mine": OUTPUT}, field="messages") == RIGHT
    assert read("jsonl", {"prompt": SOURCES, "label": RIGHT, "predict": OUTPUT}) == OUTPUT
    with pytest.raises(InputError, match="'messages' or 'mine'"):
        read("jsonl", {"messages": chats, "mine": OUTPUT})
    with pytest.raises(InputError, match="sentence 5: 'pred' is missing"):
        read("jsonl", {"messages": chats, "pred": [*OUTPUT[:4], None]})


@pytest.mark.parametrize(
    "columns",
    [
        {"source": SOURCES, "text": OUTPUT, "edits": [[]] * 5},
        {"sentence": SOURCES, "operation": ["[]"] * 5, "version": ["FCGEC EMNLP 2022"] * 5, "correction": OUTPUT},
        {"id": list("abcde"), "source": SOURCES, "references": [[text] for text in OUTPUT]},
    ],
    ids=["correct", "an FCGEC submission", "convert"],
)
def test_what_our_commands_write_is_read(read, columns):
    assert read("jsonl", columns) == OUTPUT
