import csv
import json
import os
import re
import unicodedata
from pathlib import Path

import pytest
from commands import run
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu.metrics import BLEU
from toy_task import write_jsonl

from fairseq_multiref.corpus import Record, leakage, read_corpus
from fairseq_multiref.corpus.cognates import CognateIndex
from fairseq_multiref.corpus.compared_forms import FormFilter, compared_form
from fairseq_multiref.corpus.leakage import HeldOut, count_leaked, remove_leakage
from fairseq_multiref.corpus.leakage_report import write_report
from fairseq_multiref.corpus.seen_references import seen_references
from fairseq_multiref.errors import InputError
from fairseq_multiref.text.language import is_chinese

SENTENCE_BLEU = BLEU(effective_order=True)  # the settings of sacrebleu.sentence_bleu


def bleu(train, test, chinese=True):
    return SENTENCE_BLEU.sentence_score(compared_form(train, chinese), [compared_form(test, chinese)]).score


def read_sheet(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


@st.composite
def relatives(draw):
    """Short and repetitive sentences, and edited copies of them, many of which lie near a threshold."""
    piece = st.text(draw(st.sampled_from(["甲乙", "甲乙丙丁", "甲乙丙丁戊己庚辛壬癸"])), max_size=16)
    texts = draw(st.lists(piece.filter(bool), min_size=2, max_size=4))
    for _ in range(6):
        text, start = draw(st.sampled_from(texts)), draw(st.integers(0, 16))
        texts.append(text[:start] + draw(piece)[:3] + text[start + draw(st.integers(0, 3)) :] or text)
    return texts


@given(relatives(), st.sampled_from([60, 60, 5, 20, 35, 80, 100]))
def test_the_index_equals_brute_force(texts, threshold):
    train, tests = set(texts[::2] + texts[5:]), set(texts[:7])
    index = CognateIndex(train, tests, True, threshold)
    for test in tests:
        assert dict(index.cognates(test)) == {text: score for text in train if (score := bleu(text, test)) >= threshold}


def test_the_index_equals_brute_force_on_real_english(shared):
    records = read_corpus(",".join(str(shared / "data" / "jfleg" / name) for name in ("dev.src", "dev.ref0")))[:60]
    train, tests = [record.references[0] for record in records], [record.source for record in records]
    index = CognateIndex(train, tests, False)
    found = {(text, test): score for test in tests for text, score in index.cognates(test)}
    assert found == {
        (text, test): score for test in tests for text in train if (score := bleu(text, test, False)) >= 60
    }
    assert len(found) > 20


@pytest.mark.parametrize(
    ("text", "chinese", "form"),
    [
        ("《他》在 2019 年用 iPad．Ａ！", True, "他 在 年 用 Ａ"),
        ("I don't know, Zoë.", False, "i don t know zoë"),
        ("I do n't know , Zoë .", True, "i don t know zoë"),
        ("Go to 北京!", False, "go to 北 京"),
        ("? !", True, "?!"),
    ],
)
def test_what_is_compared(text, chinese, form):
    assert compared_form(text, chinese) == form


@given(relatives(), st.permutations(range(10)))
def test_no_leak_is_left_and_nothing_else_is_lost(texts, order):
    records = [Record(str(at), texts[at % len(texts)], (f"改{at}",)) for at in order]
    train, sets = (
        records[:3],
        [HeldOut("a", records[3:6], True), HeldOut("b", records[6:8], True), HeldOut("c", records[8:])],
    )
    outcome = remove_leakage(train, sets, True)
    tests = [record.source for kept in outcome.kept for record in kept]
    assert not any(bleu(own.source, test) >= 60 for own in outcome.train for test in tests)
    assert all(any(bleu(own.source, test) >= 60 for test in tests) for own in outcome.deleted)
    assert outcome.kept[0] == [
        one for one in sets[0].records if all(bleu(own.source, one.source) < 60 for own in train)
    ]
    assert outcome.kept[2] == sets[2].records
    assert count_leaked(train, [sets[0].records], True) == [3 - len(outcome.kept[0])]
    everything = [*outcome.train, *outcome.deleted, *(record for kept in outcome.kept for record in kept)]
    assert sorted(text for record in everything for text in record.references) == [f"改{at}" for at in range(10)]


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(leakage, "MAX_PAIRS", 8)
    records = [Record("1", "好" + "！" * count) for count in range(3)]
    with pytest.raises(InputError, match="limit of 8 cognate pairs"):
        remove_leakage(records, [HeldOut("test", records)], True)


LEAK = "我昨天在图书馆借了三本很有意思书。"
BEFORE, AFTER = "春天来了以后，山上的花都慢慢地开起来了。", "晚上妈妈给全家人做了一大锅好吃的饺子。"
OTHER = "这家公司去年招聘的工程师大多数来自南方城市。"
ENGLISH_LEAK = "She have borrowed three book from the library."
ENGLISH_BEFORE = "When spring came, all the flowers on the hill opened slowly. "
ENGLISH_OTHER = " Most engineers whom the firm hired last year come from southern cities."


def is_deleted(train, test, references=(), **options):
    records, tests = [Record("1", train, references)], [Record("1", test)]
    chinese = is_chinese([train])
    deleted = bool(remove_leakage(records, [HeldOut("test", tests)], chinese, **options).deleted)
    if not options:
        assert count_leaked(records, [tests], chinese) == [int(deleted)]
    return deleted


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (LEAK, BEFORE + LEAK + AFTER),
        (OTHER + LEAK, LEAK + AFTER),
        (LEAK.replace("书。", "小说。"), BEFORE + LEAK + AFTER),
        (LEAK, f"他说：“{BEFORE}{LEAK}{AFTER}”"),
        (LEAK, (BEFORE + LEAK + AFTER).replace("。", "!")),
        (LEAK, BEFORE * 300 + LEAK + AFTER),
        (ENGLISH_LEAK, ENGLISH_BEFORE + ENGLISH_LEAK + ENGLISH_OTHER),
        (ENGLISH_LEAK, (ENGLISH_BEFORE + ENGLISH_LEAK + ENGLISH_OTHER).lower()),
        (ENGLISH_LEAK + ENGLISH_OTHER, (ENGLISH_BEFORE + ENGLISH_LEAK).replace(".", " .")),
    ],
    ids=range(9),
)
def test_a_sentence_is_found_inside_a_record_of_either_side(one, other):
    for train, test in [(one, other), (other, one)]:
        assert is_deleted(train, test)
        assert not is_deleted(train, test, whole_records=True)


@pytest.mark.parametrize(
    ("short", "train", "test"), [("谢谢你们。", OTHER, AFTER), ("Thank you very much.", ENGLISH_OTHER, ENGLISH_LEAK)]
)
def test_a_short_sentence_costs_only_the_record_that_is_nothing_else(short, train, test):
    assert not is_deleted(f"{train} {short}", f"{test} {short}")
    assert not is_deleted(f"{train} {short}", short)
    assert not is_deleted(short[:-1] + " 了", f"{test} {short}")
    assert is_deleted(short, f"{test} {short}")
    movable = HeldOut("test", [Record("1", f"{test} {short}", ("x",))], movable=True)
    outcome = remove_leakage([Record("1", short), Record("2", train)], [movable], is_chinese([train]))
    assert (outcome.kept, outcome.train) == ([movable.records], [Record("2", train)])


@pytest.mark.parametrize(
    "text", ["Él comió más café ayer.", "café和résumé很好", "他说（１２３）\uf967好", "ﬁne ﬂowers"]
)
def test_unicode_normalisation_makes_no_difference(text):
    assert is_deleted(text, unicodedata.normalize("NFD", text), threshold=99.9, whole_records=True)
    for form in ("NFD", "NFKC", "NFKD"):
        assert is_deleted(text, unicodedata.normalize(form, text), threshold=99.9)


@given(st.text("好\uf967e\u0301é１Ａ，…㎏ﬁ ", max_size=8))
def test_the_shortcut_past_normalisation_changes_nothing(text):
    text = "书" + text
    assert compared_form(text, True, "NFKC") == compared_form(unicodedata.normalize("NFKC", text), True)


PIECES = ["书", "好好", "好好书书", "\uf967", "I ", "do ", "Do do do ", "n't ", "ｎ't", "e\u0301", "é", "，", " ", "1"]
mixed_texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)


@given(mixed_texts, mixed_texts, st.booleans(), st.sampled_from(["NFC", "NFKC"]))
def test_the_filter_finds_just_the_texts_with_a_wanted_form(text, other, chinese, normal_form):
    form = compared_form(text, chinese, normal_form)
    for wanted in text, other, form, text + other:
        expected = form if form == compared_form(wanted, chinese, normal_form) else None
        assert FormFilter([wanted], chinese, normal_form).find(text) == expected


def test_a_test_source_that_is_a_training_reference_is_a_leak(tmp_path):
    assert is_deleted(OTHER, BEFORE + LEAK, (LEAK + AFTER,))
    assert not is_deleted(OTHER, LEAK, (LEAK,), whole_records=True)
    train = write_jsonl(tmp_path / "train", [(OTHER, [LEAK]), (AFTER, [AFTER])])
    test = write_jsonl(tmp_path / "test", [(BEFORE + LEAK, [])])
    line = ["multiref", "leakage", "--train", train, "--frozen", test, "--out", tmp_path / "out", "--json"]
    row = json.loads(run(*line).out)[1]
    assert (row["leaked"], row["sources_as_references"]) == (1, 1)
    [pair] = read_sheet(tmp_path / "out" / "pairs.tsv")
    assert (pair["found_as"], pair["test_text"], pair["train_source"]) == ("reference", LEAK, OTHER)
    assert [record.source for record in read_corpus(tmp_path / "out" / "train.jsonl")] == [AFTER]
    assert json.loads(run(*line, "--overwrite", "--whole-records").out)[1]["leaked"] == 0


def test_the_language_option_decides_whether_latin_words_count(tmp_path):
    train = write_jsonl(tmp_path / "train", [("我喜欢 red apples from the south", [])])
    test = write_jsonl(tmp_path / "test", [("我喜欢 old films about a war", [])])
    for language, leaked in ("auto", 0), ("zh", 1):
        line = ["--train", train, "--frozen", test, "--out", tmp_path / language, "--language", language]
        assert json.loads(run("multiref", "leakage", *line, "--json").out)[1]["leaked"] == leaked


def test_a_moved_reference_is_held_against_the_other_sets():
    sets = [HeldOut("a", [Record("1", OTHER, (LEAK,))], movable=True), HeldOut("b", [Record("1", LEAK)])]
    assert remove_leakage([Record("1", OTHER), Record("2", AFTER)], sets, True).train == [Record("2", AFTER)]


@given(relatives(), st.permutations(range(8)))
def test_seen_references_equal_a_search_of_all_training(tmp_path_factory, texts, order):
    records = [Record(str(at), texts[at], (texts[other],)) for at, other in enumerate(order)]
    train, sets = records[:3], [HeldOut("a", records[3:6], True), HeldOut("b", records[6:])]
    outcome = remove_leakage(train, sets, True, whole_records=True)
    _, rows = write_report("train", train, sets, outcome, True, tmp_path_factory.mktemp("report"))
    before = seen_references(train, [held_out.records for held_out in sets], True)
    after = seen_references(outcome.train, outcome.kept, True)
    assert sum(row.references_seen_before for row in rows) == len(before)
    assert sum(row.references_seen_after for row in rows) == len(after)


def test_no_sentence_of_mucgec_dev_is_left_in_cged(shared):
    def sentences(records):
        pieces = (piece for record in records for piece in re.split("[。！？]", record.source))
        return {wording for piece in pieces if len(wording := re.sub(r"\W", "", piece)) > 3}

    train = read_corpus(shared / "data" / "cged" / "test_truth_2020mk.xml", encoding="gb18030")
    train = [Record(record.id, piece) for record in train for piece in re.findall("[^。]+。?", record.source)]
    dev = read_corpus(shared / "data" / "mucgec" / "MuCGEC_dev.txt")
    assert (
        len(sentences(remove_leakage(train, [HeldOut("dev", dev)], True, whole_records=True).train) & sentences(dev))
        > 100
    )
    assert not sentences(remove_leakage(train, [HeldOut("dev", dev)], True).train) & sentences(dev)


WALK = "=Every morning my old neighbour walk his two dog along the river"
CHAIN = [
    WALK + " bank",
    WALK + " bank before the sun is up",
    WALK + " bank before the sun is up over the hills to the east",
]


@pytest.fixture
def line(tmp_path):
    """The end of the chain is cognate with its middle alone, which only a move brings into training."""
    train = [(CHAIN[0], ["a"]), ("We goes home.", ["We go home."]), ("I has a cat.", ["I have a cat."])]
    move = [(CHAIN[1], ["b"]), ("We goes home.", ["We went home."]), *[("I haves one cat.", ["I have a cat!"])] * 2]
    files = {"train": train, "move": move, "frozen": [(CHAIN[2], [])]}
    flags = [flag for name, rows in files.items() for flag in (f"--{name}", write_jsonl(tmp_path / name, rows))]
    return ["multiref", "leakage", *flags, "--out", tmp_path / "out"]


def test_both_remedies_in_order(tmp_path, line):
    out = tmp_path / "out"
    train, move, frozen = json.loads(run(*line, "--json").out)
    assert [(one.source, one.references) for one in read_corpus(out / "train.jsonl")] == [
        (CHAIN[0], ("a",)),
        ("We goes home.", ("We go home.", "We went home.")),
        ("I has a cat.", ("I have a cat.",)),
    ]
    assert [one.id for one in read_corpus(out / "test1.jsonl")] == ["3", "4"]
    assert [one.source for one in read_corpus(out / "removed.jsonl")] == [CHAIN[1]]
    assert [
        (row["remedy"], row["identical"], row["bleu"], row["train_source"]) for row in read_sheet(out / "pairs.tsv")
    ] == [
        ("move", "0", f"{bleu(CHAIN[0], CHAIN[1], False):.6f}", "'" + CHAIN[0]),
        ("move", "1", "100.000000", "We goes home."),
        ("delete", "0", f"{bleu(CHAIN[1], CHAIN[2], False):.6f}", "'" + CHAIN[1]),
    ]
    assert {(row["test_reference"], row["train_id"]) for row in read_sheet(out / "references.tsv")} == {
        ("I have a cat!", "3")
    }
    assert (train["references_before"], train["references_after"], train["deleted"]) == (3, 4, 1)
    assert (move["sources_after"], move["leaked"], move["references_seen_after"], frozen["leaked"]) == (2, 2, 1, 1)


def test_a_report_writes_no_corpus_and_nothing_is_replaced_unasked(tmp_path, line):
    assert "4 -> 2" in run(*line, "--report-only").out
    assert sorted(os.listdir(tmp_path / "out")) == ["pairs.tsv", "references.tsv"]
    run(*line, check=False).refuses("--overwrite")
    run(*line, "--overwrite")
    run(*line, "--overwrite", "--train", tmp_path / "out" / "train.jsonl", check=False).refuses("holds an input")
    run(*line, "--overwrite", "--move", tmp_path / "frozen", check=False).refuses("no references")
    run(*line, "--overwrite", "--threshold", 0.6, check=False).refuses("above 1")
    (tmp_path / "out" / "notes").touch()
    run(*line, "--overwrite", check=False).refuses("notes")
    for name in ("notes", "pairs.tsv"):
        (tmp_path / "out" / name).unlink()
    run(*line, "--overwrite", check=False).refuses("didn't write")


@pytest.mark.skipif("FCGEC_VALID" not in os.environ, reason="set FCGEC_VALID to FCGEC's own FCGEC_valid.json")
def test_the_pairs_that_the_authors_tool_finds(shared):
    train = read_corpus(Path(os.environ["FCGEC_VALID"]))
    test = read_corpus(shared / "data" / "nacgec" / "nacgec.dev.ref.para")
    expected = {
        (test[int(row["nacgec_dev_line"]) - 1].id, train[int(row["fcgec_valid_line"]) - 1].id): row["bleu"]
        for row in read_sheet(shared / "golden" / "leakage" / "nacgec_dev_vs_fcgec_valid.tsv")
        if row["cognate"] == "1"
    }
    leaks = remove_leakage(train, [HeldOut("dev", test)], True, whole_records=True).leaks
    assert {(leak.test.id, leak.match.train.id): f"{leak.match.bleu:.6f}" for leak in leaks} == expected
    assert len(leaks) == 36
