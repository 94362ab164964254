"""Chat-format JSON: the source is the user's turn, without its instruction."""

import json

import pytest

from fairseq_multiref.corpus import Record
from fairseq_multiref.corpus.readers import read_records
from fairseq_multiref.errors import InputError

PAIRS = [
    ("Note: he go home.", "He goes home."),
    ("Dear Pat,\nI writing to you. It rain.", "Dear Pat,\nI am writing to you. It rains."),
    ("She said: we was tired", "She said: we were tired"),
    ("They is here!", "They are here!"),
]


def chat(prompt, answer=None):
    turns = [{"role": "system", "content": "You are a teacher."}, {"role": "user", "content": prompt}]
    return {"messages": turns + ([{"role": "assistant", "content": answer}] if answer else [])}


def read(chats):
    return [(record.source, *record.references) for record in read_records(list(map(json.dumps, chats)), "f")]


@pytest.mark.parametrize(
    "template", ["{}", "Correct this:\n\n{}", "Fix grammar: {}", "Fix it. {}", "Input: {}\nOutput:", "{}\n\nFix that."]
)
def test_the_instruction_is_removed_and_nothing_else(template):
    assert read(chat(template.format(source), answer) for source, answer in PAIRS) == PAIRS


@pytest.mark.parametrize("repeats", [1, 3])
def test_instructions_may_vary(repeats):
    pairs = PAIRS[1:] * repeats
    instructions = ["Fix: ", "Please mend this.\n", "Correct the errors: "] * repeats
    chats = [chat(start + source, answer) for start, (source, answer) in zip(instructions, pairs, strict=True)]
    assert read(chats) == pairs


def test_a_test_set_has_no_answers():
    assert read(chat(f"Fix: {source}") for source, _ in PAIRS) == [(source,) for source, _ in PAIRS]


def test_sharegpt_in_a_list():
    pairs = [("他昨天去了学校了了。", "他昨天去了学校。"), ("今天很好。", "没有错误")]
    chats = [
        {"id": "k", "conversations": [{"from": "human", "value": f"改正这句话\n\n{s}"}, {"from": "gpt", "value": t}]}
        for s, t in pairs
    ]
    assert read_records(json.dumps(chats, indent=2).split("\n"), "f") == [Record("k", s, (t,)) for s, t in pairs]


def test_content_in_parts():
    parts = [{"type": "text", "text": "Fix this"}, {"type": "text", "text": "He go home."}]
    assert read([chat(parts, "He goes home.")]) == [("He go home.", "He goes home.")]


@pytest.mark.parametrize(
    ("chats", "message"),
    [
        ([{"messages": chat("He go.", "He goes.")["messages"] * 2}], ":1: expected one user's turn"),
        ([chat("He go.", "He goes."), chat(7)], ":2: expected turns"),
        ([chat("He go.", "He goes."), {"source": "He go."}], ":2: expected a chat"),
        ([chat("He go.", "The verb must agree with its subject.")], "not just a correction"),
        ([chat(source, f"Fixed: {answer}") for source, answer in PAIRS], "every answer holds 'Fixed: '"),
        ([chat(f"fix {source}", answer) for source, answer in PAIRS], "every prompt holds 'fix '"),
        ([chat(f'Fix: "{source}"', answer) for source, answer in PAIRS], "every prompt holds '\"'"),
        ([chat("Fix: He go."), chat("Mend: It rain.")], "instructions can't be told from sources"),
    ],
)
def test_a_doubtful_chat_is_refused(chats, message):
    with pytest.raises(InputError, match=message):
        read(chats)
