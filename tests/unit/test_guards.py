"""The guards: meaning, protection and confidence, none of which may leave half of a change."""

import string

import pytest
from scripted import replacing, scripted_corrector

from fairseq_multiref.correction import Reason
from fairseq_multiref.correction.confidence import CHINESE_MIN_CONFIDENCE, ENGLISH_MIN_CONFIDENCE, LONE_POWER
from fairseq_multiref.errors import InputError
from fairseq_multiref.text.tokenization import Characters

TOKENIZER = Characters.train(["a b", string.printable, "，。", *map(chr, range(0x4E00, 0x9FA6))])


def corrector_of(rewrite, **options):
    return scripted_corrector(TOKENIZER, rewrite, is_tokenized=False, **options)


@pytest.mark.parametrize(
    ("source", "old", "new", "reason"),
    [
        ("We do want to sign it.", "do", "do not", Reason.NEGATION),
        ("We can sign it today.", "can", "can't", Reason.NEGATION),
        ("We cannot sign it today.", "cannot", "can", Reason.NEGATION),
        ("We dont want to sign it.", "dont", "do", Reason.NEGATION),
        ("We never signed the form.", "never", "ever", Reason.NEGATION),
        ("It was not late, and we saw nothing.", "nothing", "something", Reason.NEGATION),
        ("We do not like it, but we will go.", "not like it, but we will", "like it, but we will not", Reason.NEGATION),
        ("我不喜欢这本书，他喜欢。", "不喜欢这本书，他", "喜欢这本书，他不", Reason.NEGATION),
        ("We left without the form.", "without", "with", Reason.NEGATION),
        ("That plan is impossible.", "impossible", "possible", Reason.NEGATION),
        ("He was a careless driver.", "careless", "careful", Reason.NEGATION),
        ("The prices increase each year.", "increase", "decreased", Reason.NEGATION),
        ("We bought sixteen of them.", "sixteen", "sixty", Reason.NUMBER),
        ("We bought two of them.", "two", "some", Reason.NUMBER),
        ("We will sign the form on the day if you can.", " if you can", "", Reason.DELETION),
        ("We only sign the written form.", "written ", "", Reason.DELETION),
        ("We will sign the form on the day.", "day", "day if we can", Reason.INVENTION),
        ("We will sign the form.", "the", "the new", Reason.INVENTION),
        ("The enzyme catalyses it.", "enzyme catalyses", "enzymecatalyzes", Reason.GLUED),
        ("I am writting to you.", "writting", "embarrassed", Reason.UNRELATED),
        ("We praise salubrious living.", "salubrious", "rious", Reason.UNRELATED),
        ("We sign before the meeting.", "before", "after", Reason.UNRELATED),
        ("我喜欢这本书。", "喜欢", "不喜欢", Reason.NEGATION),
        ("他没有去学校。", "没有去", "去了", Reason.NEGATION),
        ("这个房间很大。", "大", "小", Reason.NEGATION),
        ("我买了三本书。", "三", "五", Reason.NUMBER),
        ("如果下雨，我们明天就在家里看书写字。", "如果下雨，", "", Reason.DELETION),
        ("我们明天就在家里看书写字。", "我们", "如果下雨，我们", Reason.INVENTION),
        ("我很喜欢这本书。", "喜欢", "讨厌", Reason.UNRELATED),
    ],
)
def test_a_change_of_meaning_is_held_back_and_counted(source, old, new, reason):
    corrector = corrector_of(replacing(old, new))
    (result,) = corrector.correct([source])
    assert (result.text, set(result.held_back)) == (source, {reason})
    assert corrector.correct([source], guard_meaning=False)[0].text == source.replace(old, new)


@pytest.mark.parametrize(
    ("source", "old", "new"),
    [
        ("We dont want it.", "dont", "don't"),
        ("He not like it.", "not", "does not"),
        ("We have not money.", "not", "no"),
        ("We don't know nothing.", "nothing", "anything"),
        ("You should not never call it.", "not never", "never"),
        ("It is neither red or blue.", "or", "nor"),
        ("That plan is unpossible.", "unpossible", "impossible"),
        ("We bought fourty of them.", "fourty", "forty"),
        ("We saw two hundreds cats.", "hundreds", "hundred"),
        ("We buyed it and teach it.", "buyed it and teach", "bought it and taught"),
        ("We goed home.", "goed", "went"),
        ("She telled me.", "telled", "told"),
        ("He taked it.", "taked", "took"),
        ("I doed it.", "doed", "did"),
        ("Two persons came.", "persons", "people"),
        ("I am writting to you.", "writting", "writing"),
        ("We like every one here alot.", "every one here alot", "everyone here a lot"),
        ("We saw the cat cat there.", "cat cat", "cat"),
        ("We yesterday went to school.", "yesterday went to school", "went to school yesterday"),
        ("We must make our homework.", "make", "do"),
        ("他昨天不去学校。", "不", "没"),
        ("他很非常高兴。", "很非常", "很"),
        ("我们要防止事故不再发生。", "不再", "再次"),
        ("我买了二本书。", "二", "两"),
        ("我想提高汉语。", "汉语", "汉语水平"),
        ("虽然下雨，所以我去了。", "所以", "但是"),
        ("我们必需努力。", "必需", "必须"),
    ],
)
def test_ordinary_corrections_pass(source, old, new):
    (result,) = corrector_of(replacing(old, new)).correct([source])
    assert (result.text, result.held_back) == (source.replace(old, new), {})


def test_protected_text_is_fixed_before_decoding():
    corrector = corrector_of(str)
    corrector.correct(["Both Party sent 3 bug(s) to the help desk at a@b.org."], protect=["help desk"])
    assert corrector.decoder.fixed == [["Party", "3", "bug(s)", "help desk", "a@b.org"]]


def test_a_refused_edit_is_fixed_and_the_sentence_decoded_again():
    corrector = corrector_of(
        replacing("staffs were", "crew was", "to late", "too late"),
        keeps_fixed=True,
    )
    (result,) = corrector.correct(["The staffs were there to late."])
    assert corrector.decoder.fixed == [[], ["staffs"]]
    assert (result.text, result.held_back) == ("The staffs were there too late.", {Reason.UNRELATED: 1})


def test_an_edit_that_depends_on_protected_text_falls_with_it():
    """Even if the search were to ignore the fixed spans."""
    corrector = corrector_of(replacing("Equipments in the hall were", "Equipment in the hall was", "is ", "it "))
    (result,) = corrector.correct(["The Equipments in the hall were damaged."])
    assert (result.edits, result.held_back) == ([], {Reason.PROTECTED: 1, Reason.DEPENDENT: 1})


@pytest.mark.parametrize(
    ("source", "output", "doubt"),
    [
        ("The equipments in the old hall were damaged.", "The equipment in the old hall was damaged.", "w"),
        ("The cat that we feed at night sleeps here.", "The cats that we feed at night sleep here.", "c"),
        ("Then we jump in the lake and swim.", "Then we jumped in the lake and swam.", "j"),
        ("Though it was very late, but we left.", "It was very late, and we left.", "I"),
        ("因为他今天很忙，所以他来了。", "虽然他今天很忙，但是他来了。", "虽"),
    ],
)
def test_a_threshold_never_leaves_half_of_a_change(source, output, doubt):
    (draft,) = corrector_of(lambda _: output, doubts={doubt: 0.5}).propose([source])
    assert (draft.at(0).text, draft.at(0.6).text) == (output, source)
    assert draft.at(0.6).held_back == {Reason.CONFIDENCE: len(draft.proposed)}


def test_an_independent_edit_stands_alone():
    corrector = corrector_of(replacing("freind", "friend", "in home", "at home"), doubts={"f": 0.1})
    assert corrector.correct(["My freind will stay in home."])[0].text == "My freind will stay at home."


@pytest.mark.parametrize(
    ("source", "default"),
    [("He go out.", ENGLISH_MIN_CONFIDENCE ** (1 / LONE_POWER)), ("他去学校。", CHINESE_MIN_CONFIDENCE)],
)
def test_the_user_overrides_the_tuned_confidence_which_overrides_the_languages(source, default):
    def is_edited(confidence, tuned=None, **options):
        corrector = corrector_of(replacing("go", "goes", "去", "去了"), doubts={"s": confidence, "了": confidence})
        corrector.decoder.tuned.min_confidence = tuned
        return bool(corrector.correct([source], **options)[0].edits)

    assert is_edited(default + 0.01) and not is_edited(default - 0.01)
    assert is_edited(0.1, tuned=0.0) and not is_edited(0.9, tuned=0.95)
    assert is_edited(0.1, tuned=0.95, min_confidence=0)


@pytest.mark.parametrize(("old", "new"), [("Also", "Also,"), ("with", "by")])
def test_a_lone_edit_of_style_needs_more_confidence(old, new):
    corrector = corrector_of(replacing(old, new, "freind", "friend"), doubts={",": 0.7, "b": 0.7})
    correct, faulty = "Also it is served with train.", "Also it is served with train for our freind."
    assert corrector.correct([correct])[0].text == correct
    assert corrector.correct([correct], min_confidence=0)[0].text == correct.replace(old, new)
    assert corrector.correct([faulty])[0].text == faulty.replace(old, new).replace("freind", "friend")


def test_the_user_can_name_the_language():
    corrector = corrector_of(replacing("go", "goes"))
    assert corrector.correct(["He go to 北京大学图书馆."], language="en")[0].text == "He goes to 北京大学图书馆."
    assert corrector.correct(["He go to 北京大学图书馆."])[0].edits == []
    with pytest.raises(InputError, match="auto, zh, en"):
        corrector.correct([], language="fr")
