import json
import subprocess
import sys

import pytest
from commands import run
from corpus_files import SAVED, a_line
from scored_sentences import FIXES, OUTPUT, RIGHT, SOURCES

NUMBERED = list(enumerate(zip(SOURCES, OUTPUT, strict=True)))
FORMS = {
    "lines": "".join(text + "\n" for text in OUTPUT),
    "para": "".join(f"{n}\t{source}\t{text}\n" for n, (source, text) in NUMBERED),
    "st": "".join(f"S\t{source}\nT\t{text}\n\n" for _, (source, text) in NUMBERED),
    "log": "a log line\n"
    + "".join(
        f"S-{n}\t{source}\nH-{n}\t-1\tx\nD-{n}\t-1\t{text}\nD-{n}\t-2\tworse\n" for n, (source, text) in NUMBERED[::-1]
    ),
}


@pytest.fixture
def score(tmp_path):
    blocks = (
        f"S {text}\n{a_line(at, at + 1, word, kind='R:X')}\n\n" for text, (at, word) in zip(SOURCES, FIXES, strict=True)
    )
    (tmp_path / "gold").write_text("".join(blocks))

    def scored(*hypotheses, flags=("--metric", "m2", "--json"), check=True):
        paths = [tmp_path / f"hyp{number}" for number in range(len(hypotheses))]
        for path, text in zip(paths, hypotheses, strict=True):
            path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return run("multiref", "score", "--gold", tmp_path / "gold", "--hyp", *paths, *flags, check=check)

    return scored


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_output_gives_one_score(score, form):
    for saved in ("clean", "bom", "crlf", "no last newline", "utf-16"):
        report = json.loads(score(SAVED[saved](FORMS[form])).out)
        assert [report[key] for key in ("tp", "fp", "fn", "f")] == [2, 2, 3, 0.4762]
        assert report["edit_rate"] == round((1 / 7 + 0 + 1 + 1 / 7 + 1 / 6) / 5, 4)
        assert report["signature"].startswith("metric:m2|beta:0.5|sentences:5|gold:")


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("\n".join(RIGHT[:2] + RIGHT[3:]), ["has 4 sentences but the gold has 5", "hyp0:3"]),
        ("\n".join(["My results", *RIGHT]), ["has 6 sentences", "hyp0:1"]),
        ("\n".join(RIGHT).replace(" .", "."), ["hyp0:1", "gold is tokenized but the hypotheses are not"]),
        ("\n".join(SOURCES[1:] + SOURCES[:1]), ["hyp0:1", "not in the order of their sources"]),
        (FORMS["para"].replace("Nobody", "Anybody"), ["sentence 3", "the source is 'Anybody"]),
        (FORMS["log"].replace("D-2", "X-2"), ["no line D-2"]),
        (FORMS["log"] * 2, ["more than one run"]),
        (FORMS["st"] + "T\tanother\n", ["2 hypotheses"]),
        ("".join(f"S {text}\n{a_line(0, 1, 'x')}\n{a_line(0, 1, 'y', 1)}\n" for text in SOURCES), ["2 annotators"]),
        ("\n".join(["very " * 4000, *RIGHT[1:]]), ["hyp0:1", "too long"]),
    ],
)
def test_a_mismatch_is_named(score, text, phrases):
    score(text, check=False).refuses(*phrases)


@pytest.mark.parametrize(
    ("flags", "phrase"),
    [
        ("", "--metric or --preset"),
        ("--metric cherrant", "not Chinese"),
        ("--preset jfleg --metric m2", "scored with gleu"),
        ("--metric gleu --beta 1", "doesn't apply"),
        ("--metric m2 --by-type", "cherrant or errant"),
    ],
)
def test_wrong_options(score, flags, phrase):
    score(FORMS["lines"], flags=flags.split(), check=False).refuses(phrase)


def test_the_field_of_the_hypotheses_can_be_named(score):
    rows = zip(SOURCES, RIGHT, SOURCES, strict=True)
    text = "".join(json.dumps({"source": source, "target": right, "mine": mine}) + "\n" for source, right, mine in rows)
    score(text, check=False).refuses("'target' or 'mine'", "--hyp-field")
    assert json.loads(score(text, flags=["--metric", "m2", "--json", "--hyp-field", "mine"]).out)["tp"] == 0


@pytest.mark.parametrize("metric", ["m2", "gleu"])
def test_several_systems_are_compared(score, metric):
    texts = ["\n".join(lines) for lines in (SOURCES, SOURCES, RIGHT)]
    first, same, better = json.loads(score(*texts, flags=["--metric", metric, "--json"]).out)
    assert (first["p"], same["p"]) == (None, 1)
    assert better["p"] < 0.01
    assert better["low"] == better["high"] == 1 > first["high"] >= first["low"]
    assert "100.00" in score(*texts, flags=["--metric", metric]).out


def test_gleu_from_aligned_files_without_torch(tmp_path):
    for name, lines in {"source": SOURCES, "ref": RIGHT}.items():
        (tmp_path / name).write_text("\n".join(lines))
    program = "import sys; from fairseq_multiref.cli.main import main; main(); assert 'torch' not in sys.modules"
    flags = [
        "score",
        "--metric",
        "gleu",
        "--source",
        "source",
        "--gold",
        "ref",
        "ref",
        "--hyp",
        "ref",
        "--json",
        "--per-sentence",
    ]
    report = json.loads(subprocess.check_output([sys.executable, "-c", program, *flags], cwd=tmp_path))
    assert (report["gleu"], report["sentences"]) == (1, [{"gleu": 1}] * 5)
