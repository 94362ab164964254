import json
from collections import Counter
from functools import partial

import pytest
from commands import run
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.corpus import Record, cleaning, read_corpus
from fairseq_multiref.corpus.cleaning import merge
from fairseq_multiref.corpus.rules import plain_wording, wording
from fairseq_multiref.errors import InputError

clean = partial(cleaning.clean, chinese=True)
KEPT = Record("0", "他去学校了昨天。", ("他昨天去学校了。",))
LANG8 = """\
1\t2\t我 喜欢猫很😀。\t，我很喜歡貓！！！\t我喜欢猫很。
2\t2\t他走了快。\t他很快走了。
3\t0\t今天很好。
4\t2\t她来了昨天。\t她昨天来了。\t她昨天来了，这里应该把时间放在前面。
5\t1\t她来了昨天。\t她昨天来了。
6\t1\t考题在这里。\t考题就在这里。
7\t1\t。。。\t……。
"""


@pytest.mark.parametrize(
    ("rule", "before", "after"),
    [
        ("spaces", ["我 是\u3000人\u200b", "我是 个人"], ["我是人", "我是个人"]),
        ("emoji", ["好👩‍👩‍👧1#", "很好❤️ 1️⃣"], ["好1#", "很好"]),
        ("emoji", ["😀", "好"], None),
        ("ratio", ["一二三四五六", "一二三", "一二三四", "一" * 9, "一" * 10], ["一二三四五六", "一二三四", "一" * 9]),
        ("ratio", ["一二三四五六七八九十", "没有错误", "无法标注"], ["一二三四五六七八九十"] * 2),
        ("leading", ["，好", "•，“好”"], ["，好", "“好”"]),
        (
            "runs",
            ["好！！", "好，，好。。。", "好……啊———", "好...《《书》》"],
            ["好！！", "好，好。", "好……啊——", "好……《《书》》"],
        ),
        ("simplify", ["這書", "這本書"], ["這書", "这本书"]),
        ("simplify-all", ["妳看著「甚麼」", "你看著著名的書"], ["你看着“什么”", "你看着著名的书"]),
        ("simplify-all", ["显著的么", "怎么看着原著"], ["显著的么", "怎么看着原著"]),
        ("damaged", ["好", "很\ufffd"], None),
        ("wordless", ["好", "。", "好。"], ["好", "好。"]),
        ("wordless", ["？", "好"], None),
        ("unchanged", ["好", "好", "没有错误", "很好"], ["好", "很好"]),
        ("unchanged", ["好", "好"], None),
        ("unreferenced", ["好"], None),
        ("merge", ["好", "无法标注", "很好", "很好"], ["好", "无法标注", "很好"]),
    ],
)
def test_each_rule_alone(rule, before, after):
    left, _ = clean([KEPT, Record("1", before[0], tuple(before[1:]))], [rule])
    assert left == [KEPT, *([Record("1", after[0], tuple(after[1:]))] if after else [])]


def test_the_length_limit_counts_words_or_characters():
    english = [Record("1", "a b c", ("a b", "a b c d")), Record("2", "a b c d", ("a",))]
    rewritten = Record("1", "a b c d", ("a x y z", "a b x y"))
    assert clean([rewritten], [], max_edit_rate=0.5, chinese=False)[0] == [Record("1", "a b c d", ("a b x y",))]
    assert clean(english, [], max_length=3, chinese=False)[0] == [Record("1", "a b c", ("a b",))]
    assert clean([KEPT, Record("1", "好 的", ("好",))], [], max_length=2)[0] == [Record("1", "好 的", ("好",))]


def test_refusals():
    with pytest.raises(InputError, match="'spaces' is for Chinese"):
        clean([Record("1", "He go", ("He goes",))], ["lang8"], chinese=False)
    with pytest.raises(InputError, match="leaves nothing: the rule 'exclude'"):
        clean([KEPT], ["merge"], [KEPT.source])


LISTED = "考试的题目放在桌子上面。"


@pytest.mark.parametrize(
    ("source", "listed", "dropped"),
    [
        (LISTED, "今天天气很好。" + LISTED, True),
        ("今天下雨。" + LISTED, LISTED + "我们都很紧张。", True),
        ("考试的题目，放在桌子上面!", LISTED, True),
        ("谢谢。", LISTED + "谢谢。", True),
        ("今天下雨。谢谢。", LISTED + "谢谢。", False),
        ("我有1本书。", "我有2本书。", False),
        ("It rains . He do n't like the cafe\u0301 at all .", "He don't like the café at all.", True),
    ],
)
def test_exclusion_goes_sentence_by_sentence(source, listed, dropped):
    assert (clean([KEPT, Record("1", source)], [], [listed])[0] == [KEPT]) == dropped


@given(st.text("书好\uf967，。！…—“ .,1１Aé㎏😀\u20e3", max_size=5))
def test_the_shortcut_to_a_text_s_wording_changes_nothing(text):
    assert wording(text) == plain_wording(text)


def test_exclusion_follows_simplifying_and_splitting():
    record = Record("1", "今天下雨。考試的題目放在桌子上面。", ("今天下雨了。考試的題目放在桌子上。",))
    for listed in (LISTED, "考試的题目放在桌子上面。"):
        left, steps = clean([record], ["sentences", "simplify-all"], [listed])
        assert left == [Record("1.1", "今天下雨。", ("今天下雨了。",))]
        assert [(step.rule, step.sources) for step in steps[2:]] == [("sentences", -1), ("exclude", 1)]


@pytest.mark.parametrize(
    ("flags", "corpus", "listed", "encoding"),
    [
        (["--format", "lines"], "1\tHe go.\nkept\n", "1\tHe go.\n", "utf-8"),
        (["--format", "para"], "1\tHe go.\tHe goes.\n2\tkept\tKept.\n", "He go.\n", "utf-8"),
        (["--encoding", "cp437"], "Él va.\nkept\n", "Él va.\n", "cp437"),
    ],
)
def test_exclusion_honours_the_reading_options(tmp_path, flags, corpus, listed, encoding):
    (tmp_path / "corpus").write_text(corpus, encoding)
    (tmp_path / "listed").write_text(listed, encoding)
    out = tmp_path / "out.jsonl"
    run("multiref", "convert", tmp_path / "corpus", "--exclude", tmp_path / "listed", "-o", out, *flags)
    assert [record.source for record in read_corpus(out)] == ["kept"]


def test_an_m2_block_goes_once_it_is_out_of_date():
    one, two = Record("1", "a", ("a", "b"), "S a"), Record("2", "c", ("d",), "S c")
    assert [record.m2 for record in clean([one, two], ["unchanged"])[0]] == [None, "S c"]
    assert [record.m2 for record in merge([one, two, two, Record("3", "a", ("e",))])] == [None, "S c"]


texts = st.text("甲乙", min_size=1, max_size=3)
corpora = st.lists(st.builds(Record, st.just("1"), texts, st.lists(texts, max_size=3).map(tuple)), max_size=8)


@given(corpora)
def test_merging_equals_the_plain_way(records):
    expected = {record.source: [] for record in records}
    for record in records:
        expected[record.source] += record.references
    assert [(one.source, list(one.references)) for one in merge(records)] == [
        (source, list(dict.fromkeys(references))) for source, references in expected.items()
    ]


@given(corpora)
def test_every_pair_is_kept_or_saved(records):
    def pairs(records):
        return Counter((record.source, text) for record in records for text in record.references)

    left, steps = clean([KEPT, *records], ["ratio", "unchanged", "merge"], ["甲"], max_length=8)
    assert pairs([*left, *(record for step in steps for record in step.removed)]) == pairs([KEPT, *records])
    assert sum(step.references for step in steps) == (pairs([KEPT, *records]) - pairs(left)).total()
    assert sum(step.sources for step in steps) == 1 + len(records) - len(left)


@pytest.fixture
def lang8(tmp_path):
    (tmp_path / "data.train").write_text(LANG8)
    (tmp_path / "filter").write_text("考题\u3000在这里。\n")
    return tmp_path / "data.train", ["--clean", "lang8", "--exclude", tmp_path / "filter"]


def test_the_preset_reports_and_saves_what_it_removes(tmp_path, lang8):
    out, removed = tmp_path / "out.jsonl", tmp_path / "out.jsonl.removed.jsonl"
    printed = run("multiref", "convert", lang8[0], "-o", out, *lang8[1]).out
    assert read_corpus(out) == [
        Record("1", "我喜欢猫很。", ("我很喜欢猫！",)),
        Record("4", "她来了昨天。", ("她昨天来了。",)),
    ]
    assert [(row["rule"], row["id"]) for row in map(json.loads, removed.read_text().splitlines())] == [
        ("exclude", "6"),
        ("miscounted", "2"),
        ("unreferenced", "3"),
        ("ratio", "4"),
        ("wordless", "7"),
        ("unchanged", "1"),
        ("merge", "5"),
    ]
    table = {row[0]: row[1:] for row in map(str.split, printed.splitlines())}
    assert (table["ratio"], table["merge"]) == (["0", "1", "0", "4", "5"], ["1", "1", "0", "2", "2"])
    run("multiref", "convert", lang8[0], "-o", out)
    assert len(read_corpus(out)) == 7
    assert not removed.exists()


def test_prepare_cleans_training_alone_and_reports_leakage(tmp_path, lang8):
    corpus, flags = lang8
    line = ["multiref", "prepare", "--train", corpus, "--valid", corpus, "--characters", "--out", tmp_path / "bin"]
    result = run(*line, *flags)
    assert "train: 2 records, 2 references" in result.err
    assert "leakage: 3 of 7 valid sources" in result.err
    assert "miscounted" in result.out
    assert read_corpus(tmp_path / "bin" / "valid.records.jsonl") == read_corpus(corpus)
    assert len(read_corpus(tmp_path / "bin" / "train.src-tgt.removed.jsonl")) == 7
    assert "leakage" not in run(*line, "--overwrite", "--no-leakage-report").err
