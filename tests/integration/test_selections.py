import csv
import json

import pytest
import torch
from commands import run
from corpus_files import table
from toy_task import toy_rows, write_jsonl

from fairseq_multiref.corpus import Record
from fairseq_multiref.errors import InputError
from fairseq_multiref.training.selections.judging import tally, write_blind_sheet
from fairseq_multiref.training.selections.picks import Pick

PICKS = [Pick(str(n), f"=源{n}", [f"甲{n}", f"乙{n}"], [1.0, 0.5], 0, int(n < 30)) for n in range(40)]


def read_sheet(folder):
    with open(folder / "sheet.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_the_picks_of_a_trained_model(toy_model, tmp_path):
    """The unchanged reference is left out, as in training. No model of the toy task would write the next two."""
    rows = [
        (source, [source, source[:-1], references[0] + "a", *references]) for source, references in toy_rows(6, seed=2)
    ]
    corpus = write_jsonl(tmp_path / "corpus", [*rows, ("abx", ["aby"]), ("cdx", ["cdx", "cdy"])])
    report = json.loads(run("multiref", "selections", toy_model, corpus, "--out", tmp_path / "out", "--json").out)
    picks = [Pick(**json.loads(line)) for line in (tmp_path / "out" / "picks.jsonl").read_text().splitlines()]
    assert [(pick.source, pick.references) for pick in picks] == [
        (source, references[1:]) for source, references in rows
    ]
    assert all(pick.mld == 2 and pick.minl >= 2 for pick in picks)
    same = sum(pick.minl == 2 for pick in picks)
    assert report == {
        "sources": 6,
        "same": same,
        "different": 6 - same,
        "overlap": round(same / 6, 4),
        "by_chance": 0.25,
    }
    assert len(read_sheet(tmp_path / "out")) == 1 + 6 - same
    single = write_jsonl(tmp_path / "single", [("cdx", ["cdx", "cdy"])])
    run("multiref", "selections", toy_model, single, check=False).refuses("no source has several references")


def test_the_losses_equal_the_model_s_own_forward_pass(toy_model):
    from fairseq_multiref.network.loading import load_model
    from fairseq_multiref.training.selections.model import find_picks

    records = [Record("1", source, (*references, "ab")) for source, references in toy_rows(4, seed=3)]
    model, vocabulary, _ = load_model(toy_model)
    picks = find_picks(str(toy_model), records)
    assert len(picks) == 4
    for pick in picks:
        for text, loss in zip(pick.references, pick.losses, strict=True):
            source, target = (torch.tensor([vocabulary.ids(side)]) for side in (pick.source, text))
            logits = model(source, torch.tensor([source.numel()]), target.roll(1))[0]
            assert loss == pytest.approx(torch.nn.functional.cross_entropy(logits[0], target[0]).item(), abs=1e-4)


def test_the_sheet_is_blind_shuffled_and_text(tmp_path):
    assert write_blind_sheet(PICKS, 20, 1, tmp_path) == 20
    header, *rows = read_sheet(tmp_path)
    numbers = [int(row[1].removeprefix("'=源")) for row in rows]
    assert numbers != sorted(numbers)
    assert len(set(numbers) & set(range(30))) == 20
    assert {row[2][0] for row in rows} == {"甲", "乙"}
    assert "ml" not in "".join(header).lower()


@pytest.mark.parametrize(("separator", "encoding"), [(",", "utf-8-sig"), (";", "gb18030"), ("\t", "utf-16")])
def test_a_judged_sheet_is_tallied(tmp_path, separator, encoding):
    write_blind_sheet(PICKS, 11, 1, tmp_path)
    header, *rows = read_sheet(tmp_path)
    for row, good in zip(rows, ["甲"] + ["乙"] * 2 + ["Both"] * 3 + ["neither"] * 4, strict=False):
        row[4] = {row[2][0]: "A", row[3][0]: " b"}.get(good, good)
    (tmp_path / "judged").write_bytes(
        table([["五月的评判结果，请在最后一列填写哪一个修改更好"], header, *sorted(rows)], separator).encode(encoding)
    )
    counts = json.loads(run("multiref", "selections", "--tally", tmp_path / "judged", "--json").out)
    assert counts == {"only_mld": 1, "only_minl": 2, "both": 3, "neither": 4, "unjudged": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows, "no row is judged"),
        (lambda rows: rows[1:], "expected a header"),
        (lambda rows: [*rows, rows[1]], ":4: the item .* occurs twice"),
        (lambda rows: [*rows, ["x0"]], ":4: the item 'x0' is not in"),
        (lambda rows: [rows[0], [*rows[1][:4], "yes"]], ":2: expected A, B, both or neither"),
    ],
)
def test_a_bad_sheet_is_named(tmp_path, change, message):
    write_blind_sheet(PICKS, 2, 1, tmp_path)
    (tmp_path / "judged").write_text(table(change(read_sheet(tmp_path))))
    with pytest.raises(InputError, match=message):
        tally(tmp_path / "judged", tmp_path / "key.json")
