import html
import json
import os
import shutil
import subprocess
import sys
from collections import Counter

import pytest
from commands import run
from corpus_files import SAVED, a_line
from pages import data_of, table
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


def test_the_language_can_be_named(score):
    flags = ["--metric", "m2", "--json", "--language"]
    in_words, in_characters = (json.loads(score("\n".join(RIGHT), flags=[*flags, name]).out) for name in ("en", "zh"))
    assert in_words["f"] == in_characters["f"] == 1
    assert in_words["edit_rate"] == round((1 / 7 + 1 / 6 + 1 / 6 + 1 / 7 + 1 / 6) / 5, 4)
    assert in_characters["edit_rate"] == round((2 / 21 + 1 / 26 + 1 / 22 + 4 / 27 + 2 / 22) / 5, 4)


def test_the_page_replaces_no_input_and_needs_a_score(score, tmp_path):
    flags = ["--metric", "m2", "--html"]
    score(FORMS["lines"], flags=[*flags, tmp_path / "gold"], check=False).refuses("is an input")
    score("Too few .\n", flags=[*flags, tmp_path / "page"], check=False).refuses("the gold has 5")
    assert not (tmp_path / "page").exists()


@pytest.mark.parametrize(
    ("preset", "gold", "systems"),
    [
        ("conll14", "conll14/official-2014.combined.m2", ["conll14/systems/EditScorer.txt", "conll14/source.txt"]),
        ("mucgec", "mucgec/MuCGEC_dev.txt", ["mucgec/example_pred_dev.txt"]),
    ],
)
def test_the_page_agrees_with_the_printed_scores(shared, cherrant_tables, tmp_path, preset, gold, systems):
    files = ["--gold", shared / "data" / gold, "--hyp", *(shared / "data" / name for name in systems)]
    printed = run("multiref", "score", "--preset", preset, *files, "--html", tmp_path / "page").out.splitlines()[2:-1]
    page = (tmp_path / "page").read_text()
    edits = data_of(page)["edits"]
    for system, (line, row) in enumerate(zip(printed, table(page, "scores"), strict=True)):
        figures = [cell.replace(",", "") for cell in row[1:] if cell]
        assert line.split()[-len(figures) :] == figures
        listed = Counter(edit["verdicts"][system][0] for edit in edits if edit["verdicts"][system])
        assert [listed["right"], listed["false"], listed["missed"]] == list(map(int, figures[:3]))


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_in_a_browser_a_link_lists_the_edits_that_it_counts(score, tmp_path):
    marked_up = "\n".join([RIGHT[0], SOURCES[1].replace("apple", "<img>"), *RIGHT[2:]])
    score(FORMS["lines"], marked_up, flags=["--metric", "m2", "--html", tmp_path / "page.html"])
    link = "#outcome=false&system=1&unlike=0"
    assert f'<a href="{html.escape(link)}">1</a>' in (tmp_path / "page.html").read_text()
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", f"--user-data-dir={tmp_path / 'profile'}"]
    if os.geteuid() == 0:
        flags.append("--no-sandbox")
    address = (tmp_path / "page.html").as_uri() + link
    shown = subprocess.run(["chromium", *flags, "--dump-dom", address], capture_output=True, text=True, timeout=120)
    assert ">1 found<" in shown.stdout and shown.stdout.count("<details") == 1
    assert "<del>apple</del> <ins>&lt;img&gt;</ins>" in shown.stdout
