"""`multiref report` on a made-up folder. tests/unit/test_report_figures.py checks the figures."""

import json
import subprocess
import sys

from recipe_folders import RecipeFolder, gold_of, outputs

WITHOUT_TORCH = "import sys; from fairseq_multiref.cli.main import main; sys.exit(main() or 'torch' in sys.modules)"


def make_folder(path):
    gold = gold_of(["<b>|x"] * 101)
    folder = RecipeFolder(path, gold)
    folder.add_system("two_stage", outputs(gold, range(20)))
    folder.add_log("two_stage", 1, loss=1, avg_loss=3, min_loss=1)
    folder.add_system("levels", outputs(gold, range(30)))
    folder.add_two_levels("levels", 1, outputs(gold, range(30)), outputs(gold, range(60)))
    folder.note("corpus", "training", "sets/main/dev/bin/test.records.jsonl")
    folder.write("check/output", [json.dumps([{}, *({"sources_before": 40, "leaked": count} for count in (10, 0))])])
    folder.note("leakage", "check", "main", "dev", "blind")
    return folder


def test_the_report_of_a_new_folder_and_of_one_without_checkpoint_rows(tmp_path):
    new = make_folder(tmp_path / "new")
    new.note("checkpoint", "two_stage", 1, 20, 15)
    new.note("split_sentences", "always")
    make_folder(tmp_path / "old")
    done = subprocess.run([sys.executable, "-c", WITHOUT_TORCH, "report", tmp_path], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert f"{tmp_path}/old/recipe.tsv lacks `checkpoint` rows" in done.stderr and "new/recipe.tsv" not in done.stderr

    markdown = " ".join((tmp_path / "report.md").read_text().split())
    _, of_new, of_old = markdown.split("# Made up")
    assert "| AvgL + MinL | 1 | 20 | 30 | 5 |" in of_new and "Sentences were split: in every record" in of_new
    assert "| AvgL + MinL | 1 | not recorded | 30 | |" in of_old and "lacks checkpoint rows" in of_old
    for chapter in (of_new, of_old):
        assert "| dev | main | 40 | 10 | 25.0% | | blind | main | 40 | 0 | 0.0% |" in chapter
        assert "Leakage: 25.0% of the records" in chapter
        assert "| &lt;b&gt;\\|x | 101 | 29.7 | 59.4 |" in chapter

    page = (tmp_path / "report.html").read_text()
    assert page.count("<img") == 6 and "<del>sleep</del> <ins>sleeps</ins>" in page
    assert "<b>" not in page and "<script" not in page
