"""The full-size recipes' commands against the papers' settings, and the machinery of steps."""

import functools
import math
import shlex
import subprocess

import pytest
from commands import ROOT


def bash(*args, **options):
    return subprocess.run(["bash", *map(str, args)], capture_output=True, text=True, timeout=60, **options)


@functools.cache
def dry_run(recipe, *args):
    done = bash(ROOT / "scripts" / f"{recipe}.sh", "--dry-run", "--out", "/no such/runs", *args)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def commands(recipe, program, *args):
    """Each dry-run command of this program as {option: value}, the last value counting, as in argparse."""
    lines = [shlex.split(line) for line in dry_run(recipe, *args) if f" {program} " in line]
    return [dict(zip(words, [*words[1:], ""], strict=True)) for words in lines]


def holds(command, settings):
    words = shlex.split(settings)
    wanted = dict(zip(words[::2], words[1::2], strict=True))
    assert {option: command.get(option) for option in wanted} == wanted


LIU = (
    "--arch bart_large --lr 3e-5 --clip-norm 1.0 --max-epoch 60 --lr-scheduler linear_over_epochs --dropout 0.01 "
    "--adam-betas '(0.9, 0.999)' --adam-eps 1e-8 --weight-decay 0 --label-smoothing 0.1 --attention-dropout 0.1 "
    "--best-checkpoint-metric nll_loss --max-tokens 1638 --update-freq 5 --nproc-per-node 2"
)


@pytest.mark.parametrize(
    ("recipe", "start", "settings", "switches"),
    [
        ("lang8", "fnlp/bart-large-chinese", "--warmup-updates 4000 --patience 3", [10_000]),
        ("fcgec", "HillZhang/pseudo_native_bart_CGEC", "--warmup-updates 200 --patience 5", [460, 525]),
    ],
)
def test_the_chinese_recipes_follow_the_paper(recipe, start, settings, switches):
    runs = commands(recipe, "fairseq-train", "--processes", 2)
    for run in runs:
        holds(run, f"{LIU} {settings}")
        assert "--count-source-tokens" in run and run["--finetune-from-model"].endswith("/pretrained.pt")
    found = [
        (run["--seed"], run["--criterion"], run.get("--references"), run.get("--first-stage-updates")) for run in runs
    ]
    assert found == [
        (seed, *strategy)
        for passes in switches
        for seed in "123"
        for strategy in [
            ("label_smoothed_cross_entropy", "concat", None),
            ("label_smoothed_cross_entropy", "closest", None),
            ("multiref_avg", None, None),
            ("multiref_min", None, None),
            ("multiref_two_stage", None, str(passes // 5)),
        ]
    ]
    assert {run["--pretrained"] for run in commands(recipe, "prepare") if "--train" in run} == {start}
    assert {(run["--beam"], run.get("--search")) for run in commands(recipe, "fairseq-generate")} == {("12", None)}


@pytest.mark.parametrize("recipe", ["lang8", "fcgec", "edit_rate", "english"])
def test_the_papers_experiments_decode_whole_records(recipe):
    assert {run["--split-sentences"] for run in commands(recipe, "fairseq-generate")} == {"never"}


def test_the_chinese_recipes_prepare_their_data_as_the_paper_does():
    holds(commands("lang8", "convert")[0], "--clean lang8 --exclude FILTER")
    holds(*commands("fcgec", "--whole-records"), "--train TRAIN --move NASGEC --frozen DEV DEV TEST")
    assert {run["--preset"] for run in commands("fcgec", "score") if run["--gold"] == "DEV"} == {"liu2024"}


@pytest.mark.parametrize(
    ("recipe", "options", "corpus_tokens"),
    [("english", [], 65_000), ("lang8", ["--small"], 41_000), ("fcgec", ["--small"], 41_000)],
)
def test_the_second_stage_has_half_of_a_short_run(recipe, options, corpus_tokens):
    """English stops improving after one epoch, so there the first epoch counts as the run."""
    for run in commands(recipe, "multiref_two_stage", *options):
        epochs = 1 if recipe == "english" else int(run["--max-epoch"])
        updates = epochs * math.ceil(corpus_tokens / int(run["--max-tokens"]) / int(run["--update-freq"]))
        assert int(run["--first-stage-updates"]) <= updates / 2


def test_the_edit_rate_recipe_follows_the_paper():
    runs = commands("edit_rate", "fairseq-train", "--processes", 3)
    assert [run.get("--source-lang") for run in runs] == ["tgt", None, None]
    for run in runs:
        holds(
            run,
            "--arch fconv --encoder-layers '[(1024, 3)] * 7' --decoder-layers '[(1024, 3)] * 7' --dropout 0.2 "
            "--encoder-embed-dim 500 --decoder-embed-dim 500 --optimizer nag --momentum 0.99 --lr 0.25 "
            "--stop-min-lr 1e-4 --clip-norm 0.1 --batch-size 32 --update-freq 1",
        )
    holds(
        [run for run in commands("edit_rate", "prepare") if "--train" in run][-1],
        "--sentencepiece 30000 --edit-levels 5",
    )
    holds(commands("edit_rate", "--changed-only")[-1], "--max-length 80")
    holds(*commands("edit_rate", "head"), "-n 400000")
    holds(*commands("edit_rate", "lmplz"), "--order 5")
    assert {run["--beam"] for run in commands("edit_rate", "fairseq-generate")} == {"12"}


@pytest.mark.parametrize("processes", [1, 3, 8, 16, 64])
def test_an_update_has_the_same_tokens_on_any_number_of_devices(processes):
    run = commands("lang8", "fairseq-train", "--processes", processes, "--launcher", "srun torchrun --nnodes 2")[0]
    assert int(run["--max-tokens"]) * int(run["--update-freq"]) * processes == pytest.approx(16384, abs=16)
    assert int(run["--max-tokens"]) <= 1640 and run["--no-python"] == "fairseq-train"


def test_missing_inputs_are_named_with_where_to_get_them(tmp_path):
    done = bash(ROOT / "scripts" / "lang8.sh", "--dev", tmp_path / "none", "--out", tmp_path / "out")
    assert done.returncode == 1 and not (tmp_path / "out").exists()
    assert all(text in done.stderr for text in ("--lang8 is missing", "none cannot be read", "github.com/Hill"))


STEPS = """
source "$1/scripts/lib/recipe.sh"
out="$2/the runs" jobs=2
step one head -n "$3" "$2/the input"
in_parallel step two grep a "$out/one/output"
in_parallel step aside echo unrelated
finish_jobs
step three cat "$out/two/output"
"""


def test_only_steps_whose_inputs_or_settings_changed_are_redone(tmp_path):
    def ran(lines, code=0):
        done = bash("-c", STEPS, "steps", ROOT, tmp_path, lines)
        assert done.returncode == code, done.stderr
        return sorted(line.split(":")[0] for line in done.stdout.splitlines() if line.endswith("running"))

    (tmp_path / "the input").write_text("a1\na2\n")
    assert ran(1) == ["aside", "one", "three", "two"]
    assert ran(1) == []
    assert ran(2) == ["one", "three", "two"]
    assert (tmp_path / "the runs" / "three" / "output").read_text() == "a1\na2\n"
    assert [path.read_text() for path in tmp_path.glob("the runs/outdated/three.*/three/output")] == ["a1\n"]
    (tmp_path / "the input").write_text("b\n")
    assert ran(2, code=1) == ["one", "two"]
    assert ran(2, code=1) == ["two"]


def test_the_chinese_recipe_never_trains_or_validates_on_the_test_set():
    unleaked = {f"{run['--out']}/train.jsonl": run for run in commands("chinese", "multiref leakage")}
    bins = [run for run in commands("chinese", "multiref prepare") if "--train" in run]
    assert len(bins) == 4
    for run in bins:
        assert unleaked[run["--train"]]["--frozen"] == "TEST"
        assert run["--valid"].endswith("-held/output")
    tuned = [run for run in commands("chinese", "fairseq-train") if "--seed" in run]
    assert len(tuned) == 15
    assert {run["--finetune-from-model"] for run in tuned} == {"/no such/runs/base/checkpoint_best.pt"}
