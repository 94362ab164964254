"""`multiref combine`, on files."""

import json

import pytest
from commands import run

SOURCES = [
    "He go to school  by foot.",
    "",
    "Nobody know the answer, do they?",
    "My sister live in a small town.",
    "These apple are very sweet.",
    "We was happy about the news.",
]
CORRECT = [
    "He goes to school  on foot.",
    "",
    "Nobody knows the answer, do they?",
    "My sister lives in a small town.",
    "These apples are very sweet.",
    "We were happy about the news.",
]


def written(path, lines, end="\n", encoding="utf-8"):
    path.write_bytes("".join(line + end for line in lines).encode(encoding))
    return path


@pytest.fixture
def combine(tmp_path):
    def combine(sources, systems, *flags, **options):
        source = written(tmp_path / "source", sources)
        hyps = [written(tmp_path / f"hyp{number}", lines) for number, lines in enumerate(systems)]
        return run("multiref", "combine", "--source", source, "--hyp", *hyps, "-o", tmp_path / "out", *flags, **options)

    return combine


def test_outputs_in_any_form_are_combined(combine, tmp_path):
    tokenized = [" ".join(line.split()).replace(".", " .").replace(",", " ,").replace("?", " ?") for line in CORRECT]
    log = [f"D-{key}\t-0.1\t{line}" for key, line in enumerate(CORRECT)][::-1]
    more = written(tmp_path / "windows", tokenized, "\r\n", "utf-16")
    result = combine([*SOURCES, ""], [SOURCES, log], "--hyp", more)
    assert (tmp_path / "out").read_text().split("\n") == [*CORRECT, "", ""]
    assert [line.split()[-3:] for line in result.out.splitlines()[2:]] == [["0", "0", "0"], *[["6", "6", "0"]] * 2]


def test_a_dev_set_teaches_which_system_to_trust(combine, tmp_path):
    sources = [f"第{number}天我去学效看书。" for number in range(60)]
    good = [source.replace("效", "校") for source in sources]
    poor = [source.replace("看", "买") for source in sources]
    rows = [{"source": source, "references": [text + "了", text]} for source, text in zip(sources, good, strict=True)]
    gold = written(tmp_path / "gold.jsonl", map(json.dumps, rows))
    dev = [written(tmp_path / f"dev{number}", lines) for number, lines in enumerate([poor, good, poor])]
    result = combine(sources[:2], [poor[:2], good[:2], poor[:2]], "--dev-gold", gold, "--dev-hyp", *dev)
    assert (tmp_path / "out").read_text().split() == good[:2]
    assert "Learnt threshold" in result.out and "replace character" in result.out


@pytest.mark.parametrize(
    ("systems", "flags", "message"),
    [
        ([CORRECT], [], "at least two systems"),
        ([CORRECT, CORRECT[:-1]], [], "hyp1 has 5 sentences but"),
        ([CORRECT, [*CORRECT[1:], "Fine."]], [], "not in the order of their sources"),
        ([CORRECT, [*CORRECT[:-1], "a" * 20_001]], [], "hyp1:6: 20,001 characters are over the limit"),
        ([CORRECT] * 2, ["--dev-gold", "gold", "--dev-hyp", "one"], "--dev-hyp has 1"),
    ],
)
def test_files_that_do_not_fit_are_refused(combine, tmp_path, systems, flags, message):
    combine(SOURCES, systems, *flags, check=False).refuses(message)
    assert not (tmp_path / "out").exists()
