import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.corpus import Record
from fairseq_multiref.corpus.cleaning import clean
from fairseq_multiref.corpus.sentences import split_record
from fairseq_multiref.text.cutting import cut_to_fit
from fairseq_multiref.text.sentences import split_sentences


@pytest.mark.parametrize(
    "sentences",
    [
        ["他说：“你好。我很好。”", "然后走了。", "真的吗？！", "好……好吧。"],
        ["Mr. Smith paid 3.5 dollars at example.com today.", "Was it much?", "No, e.g. tea costs more."],
        [f"这是第{number}句话。" for number in range(600)],
    ],
    ids=["chinese", "english", "long"],
)
def test_sentences_are_those_that_correction_uses(sentences):
    text = (" " if sentences[0].isascii() else "").join(sentences)
    assert split_sentences(text) == sentences
    assert [text[part.start : part.end] for part in cut_to_fit(text, lambda _: True)] == sentences


def test_learners_punctuation():
    assert split_sentences("他问“好吗？”，我说好.你呢?我...不去") == ["他问“好吗？”，我说好.", "你呢?", "我...不去"]


@pytest.mark.parametrize(
    "parts",
    [
        [("我去学校。", "我去了学校。"), ("他在家吃饭。", "他在家里吃饭。")],
        [("我饿了。所以吃饭。", "我饿了，所以吃饭。"), ("他也来。", "他也来了。")],
        [("我饿了。所以吃饭，他也来。", "我饿了，所以吃饭。他也来。")],
        [("我去学校。他在家吃饭。", "他在家吃饭。我去学校。")],
        [("He go home .", "He goes home ."), ("She stay here .", "She stays here .")],
        [("我饿了。所以吃饭。", "我饿了。所以吃了饭。", "我饿了，所以吃饭。"), ("他也来。", "他也来。", "他也来了。")],
    ],
    ids=["equal", "joined", "equally-many-but-shifted", "swapped", "english", "one-reference-joins"],
)
def test_a_record_is_cut_where_all_sides_agree(parts):
    space = " " if parts[0][0].isascii() else ""
    source, *references = (space.join(side) for side in zip(*parts, strict=True))
    records = split_record(Record("7", source, tuple(references)))
    assert [(record.source, *record.references) for record in records] == parts


def test_the_rule_reads_markers_and_numbers_the_parts():
    left, steps = clean([Record("7", "我来了。他走了。", ("没有错误",))], ["sentences"], chinese=True)
    assert left == [Record("7.1", "我来了。", ("我来了。",)), Record("7.2", "他走了。", ("他走了。",))]
    assert (steps[-1].sources, steps[-1].references, steps[-1].rewritten) == (-1, -1, 1)


texts = st.lists(
    st.sampled_from(["我来了。", "他走", "了", "。", "！", "，", "“", "”", " ", "\n\n", "Go. ", "😀"])
).map("".join)


@given(texts.filter(str.strip), st.lists(st.tuples(st.integers(0, 30), st.integers(0, 3), texts), max_size=3))
def test_splitting_loses_no_text(source, edits):
    references = [source[:start] + new[:4] + source[start + size :] for start, size, new in edits]
    parts = split_record(Record("1", source, tuple(references)))
    sides = zip(*[(part.source, *part.references) for part in parts], strict=True)
    for side, text in zip(sides, [source, *references], strict=True):
        assert "".join("".join(side).split()) == "".join(text.split())
    assert "".join("".join(split_sentences(source)).split()) == "".join(source.split())
