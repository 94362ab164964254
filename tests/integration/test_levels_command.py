"""`multiref levels`, on a small file of candidates."""

import json

import pytest
from commands import run
from proposing import proposals

from fairseq_multiref.corpus.levels import Levels

GOLD = """S a b c d e
A 0 1|||One|||A|||REQUIRED|||-NONE-|||0

S f g h i j
A 0 1|||One|||F|||REQUIRED|||-NONE-|||0
A 4 5|||Two|||J|||REQUIRED|||-NONE-|||0
"""
ROWS = [
    proposals("a b c d e", {"A b c d e": 0.5}, {"A b c d E": 0.6}),
    proposals("f g h i j", {"F g h i j": 0.5}, {"F g h i J": 0.4}),
]


@pytest.fixture
def analyse(tmp_path):
    def analyse(lines, **options):
        (tmp_path / "gold").write_text(GOLD)
        (tmp_path / "all").write_text("\r\n\r\n".join(lines), encoding="utf-8-sig")
        flags = ["--metric", "m2", "--gold", tmp_path / "gold", "--json"]
        return run("multiref", "levels", tmp_path / "all", *flags, **options)

    return analyse


LINES = [row.to_json(key, Levels((0.2,), chinese=False)) for key, row in enumerate(ROWS)]


def test_the_papers_table(analyse):
    rows = json.loads(analyse(reversed(LINES)).out)["rows"]
    found = {
        name: [row.get(key) for key in ("tp", "fp", "fn", "edit_rate", "control_accuracy")]
        for name, row in rows.items()
    }
    del found["consensus"]
    assert found == {
        "level 1": [2, 0, 1, 0.2, 1],
        "level 2": [3, 1, 0, 0.4, 1],
        "softmax": [2, 1, 1, 0.3, None],
        "gold": [3, 0, 0, 0.3, 1],
        "oracle": [3, 0, 0, 0.3, None],
    }


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (LINES[1:], "no line with id 0"),
        (LINES[:1], "has 1 sentences"),
        ([LINES[0], LINES[1][:50]], "all:3: not a whole line"),
        (LINES * 2, "all:5: sentence 0 is there twice"),
        ([LINES[0].replace("a b c d e", "other"), LINES[1]], "the source is 'other'"),
    ],
)
def test_candidates_that_do_not_fit_are_refused(analyse, lines, message):
    analyse(lines, check=False).refuses(message)
