"""Synthetic pairs without a model."""

import json
import os
import re
import subprocess
from collections import Counter
from random import Random
from statistics import fmean

import pytest
from commands import BIN, ROOT
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.cli.main import main
from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.corpus.noise import Noiser
from fairseq_multiref.corpus.noise.sentence import CleanSentence
from fairseq_multiref.corpus.noise.unit_edits import KINDS, error_kind, error_size, find_errors
from fairseq_multiref.errors import InputError
from fairseq_multiref.text.distance import edit_rate
from fairseq_multiref.text.simplifying import to_simplified

ENGLISH = [
    "I don't think that the children have finished their homework, but we can ask.",
    'She said, "It was the best day of my life" (and she meant it).',
    "We have lived in this small town since 2010, and we like it very much.",
]
TOKENIZED = ["I do n't think that it 's late , but we can ask .", "She does n't like the town , and he is leaving ."]
CHINESE = [
    "我昨天在图书馆看了很多有意思的书，晚上才回家。",
    "请你把这件事情告诉他，他已经等了很长时间了。",
    "我们学校的学生都喜欢用Python写程序。",
]
TRADITIONAL = ["我昨天在圖書館看了很多有意思的書，晚上才回家。", "請你把這件事情告訴他，他已經等了很長時間了。"]


def noised(lines, times, **options):
    noiser = Noiser(lines, **options)
    return [(noiser(line), line) for line in lines * times]


def mix(pairs):
    """Each kind's share of the units changed."""
    counts = Counter()
    for source, target in pairs:
        clean = CleanSentence(target).units
        for edit in find_errors(clean, CleanSentence(source).units):
            counts[error_kind(edit, clean)] += error_size(edit, clean)
    return {kind: counts[kind] / counts.total() for kind in KINDS}


def mean_rate(pairs, chinese):
    return fmean(edit_rate(source, target, chinese) for source, target in pairs)


def records(pairs):
    return [Record(str(number), source, (target,)) for number, (source, target) in enumerate(pairs)]


@pytest.fixture(scope="module")
def chinese():
    return noised(CHINESE, 1000)


@pytest.fixture(scope="module")
def english():
    return noised(ENGLISH, 500)


@pytest.mark.parametrize("language", ["english", "chinese"])
def test_rules_make_all_four_kinds_at_the_default_rate(language, request):
    pairs = request.getfixturevalue(language)
    assert min(mix(pairs).values()) > 0.1
    assert mean_rate(pairs, language == "chinese") == pytest.approx(0.1, rel=0.1)
    assert 0.05 < fmean(source == target for source, target in pairs) < 0.25


@pytest.mark.parametrize("rate", [0.02, 0.3])
def test_the_rate_is_met(rate):
    assert mean_rate(noised(ENGLISH, 500, rate=rate), False) == pytest.approx(rate, rel=0.15)


def test_chinese_is_confused_by_sound_and_shape_with_common_characters(chinese):
    written = "".join(source for source, _ in chinese)
    assert "己经" in written and "以经" in written
    assert fmean(character.encode("gbk") < b"\xd8" for character in written) > 0.999  # GB 2312's first level


def test_traditional_text_gets_traditional_errors():
    written = "".join(source for source, _ in noised(TRADITIONAL, 300))
    assert "問" in written and not set("们门这书说时间么没会个") & set(written)


def test_the_language_can_be_overridden():
    mixed = ["我用 Python and Go or Rust or Java 写程序。"]
    like = records([("我很喜欢了", "我很喜欢")] * 2)
    with pytest.raises(InputError, match="different languages"):
        Noiser(mixed, like)
    assert Noiser(mixed, like, language="zh")("他喜欢猫") == "他喜欢了猫"


def test_a_corpus_is_put_into_the_script_of_the_text():
    like = records([("他們說話很長時候。", "他們說話很長時間。")] * 2)
    assert Noiser(CHINESE, like)(CHINESE[1]) == CHINESE[1].replace("时间", "时候")
    like = records([("他们说语很快。", "他们说话很快。")] * 2)
    source = Noiser(TRADITIONAL, like)("他說話了。")
    assert source == "他說語了。" != to_simplified(source)


def test_spacing_keeps_its_style(english, chinese):
    assert not [source for source, _ in english if re.search(r"  |^ | $| [,.;?!)]|\( | n't|,\w", source)]
    assert not [source for source, _ in chinese if " " in source]
    tokenized = noised(TOKENIZED, 300)
    assert not [source for source, _ in tokenized if re.search(r"  |^ | $|\S[,.;?!]|[,.]\S|\Sn't|\S's", source)]
    apart = noised([" ".join(line) for line in CHINESE[:2]], 200)
    assert all(source == " ".join(source.replace(" ", "")) for source, _ in apart)


@pytest.fixture(scope="module")
def noisers():
    return Noiser(ENGLISH, rate=0.4), Noiser(CHINESE, rate=0.4)


@given(st.text() | st.text("中文的了 aI'.,\"👍🏽́", max_size=12))
def test_any_line_gets_a_source_that_is_not_empty(noisers, line):
    for noiser in noisers:
        assert bool(noiser(line).strip()) == bool(line.strip())


def test_each_edit_is_made_at_its_own_rate_and_no_other_edit_is():
    rng, pairs = Random(0), []
    for _ in range(2000):
        verb, noun = rng.choice(["see", "like", "want"]), rng.choice(["dog", "cat", "bird"])
        to = "to " if rng.random() < 0.2 else ""
        the = "" if rng.random() < 0.4 else "the "
        pairs.append((f"We must {to}{verb} {the}{noun} by night .", f"We must {verb} the {noun} at night ."))
    like = records(pairs)
    clean = "They must paint the fence at dawn."
    sources = [source for source, _ in noised([clean], 2000, like=like)]
    assert {source.replace(" to ", " ").replace(" the ", " ") for source in sources} == {
        "They must paint fence by dawn."
    }
    assert fmean("must to" in source for source in sources) == pytest.approx(0.2, abs=0.04)
    assert fmean("the" not in source for source in sources) == pytest.approx(0.4, abs=0.04)
    scaled = noised([clean], 1000, like=like, rate=0.1)
    assert mean_rate(scaled, False) == pytest.approx(0.1, rel=0.15)


@pytest.mark.parametrize("name", ["cged/test_2021.xml", "conll13/official_2013-preprocessed.m2"])
def test_unseen_text_comes_out_like_the_real_corpus(shared, name):
    corpus = read_corpus(shared / "data" / name)
    real = [(record.source, target) for record in corpus[::2] for target in record.targets]
    ours = noised([target for record in corpus[1::2] for target in record.targets], 2, like=corpus[::2])
    chinese = name.startswith("cged")
    assert mean_rate(ours, chinese) == pytest.approx(mean_rate(real, chinese), rel=0.15)
    assert mix(ours) == pytest.approx(mix(real), abs=0.05)
    unchanged = [fmean(source == target for source, target in pairs) for pairs in (ours, real)]
    assert unchanged[0] == pytest.approx(unchanged[1], abs=0.05)


def test_the_reference_is_the_line_exactly_however_the_file_was_saved(tmp_path):
    lines = [*ENGLISH, "  Two  spaces,\ta tab and a no-break\xa0space. ", "source"]
    (tmp_path / "plain").write_text("\n".join(lines), encoding="utf-8")
    (tmp_path / "windows").write_bytes("\r\n \r\n".join(lines).encode("utf-16"))
    for name in "plain", "windows":
        assert main(["noise", "--rules", str(tmp_path / name), "-o", str(tmp_path / f"{name}.jsonl")]) == 0
    written = (tmp_path / "plain.jsonl").read_text(encoding="utf-8")
    assert [json.loads(row)["references"] for row in written.splitlines()] == [[line] for line in lines]
    assert written == (tmp_path / "windows.jsonl").read_text(encoding="utf-8")


def test_the_bytes_follow_the_seed_and_not_the_hash_seed(tmp_path):
    (tmp_path / "clean").write_text("\n".join(CHINESE * 50), encoding="utf-8")
    like, outputs = ROOT / "examples" / "chinese" / "dev.txt", []
    for hash_seed in "1", "2":
        command = [BIN / "multiref", "noise", "--rules", tmp_path / "clean", "--like", like, "-o", tmp_path / "out"]
        subprocess.run(command, env=os.environ | {"PYTHONHASHSEED": hash_seed}, check=True)
        outputs.append((tmp_path / "out").read_bytes())
    assert outputs[0] == outputs[1]
    assert main([*map(str, command[1:]), "--seed", "-1"]) == 0
    assert (tmp_path / "out").read_bytes() != outputs[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--rules blank", "blank: no sentences"),
        ("--rules absent", "absent: No such file"),
        ("--rules russian", "neither English nor Chinese"),
        ("--rules chinese.jsonl", "not clean text"),
        ("--rules clean --like chinese.jsonl", "different languages"),
        ("--rules clean --like clean", "no edits"),
        ("--rules clean --beta 3", "--beta works only with a reverse model"),
        ("--rules clean model.pt", "no checkpoint"),
        ("model.pt clean --like chinese.jsonl", "--like works only with --rules"),
        ("clean", "give --rules CLEAN_TEXT"),
        ("--rules clean --like out", "is an input"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(arguments, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    files = {
        "clean": "We like the town.\nIt is small.",
        "blank": "\n \n",
        "russian": "Мы любим этот город",
        "chinese.jsonl": Record("1", "我很喜欢了", ("我很喜欢",)).to_json(),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    assert main(["noise", *arguments.split(), "-o", "out"]) == 1
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
