"""The recipes with stubs for every command: their inputs, folders, devices and checks for leakage."""

import os
import shlex
import subprocess
import sys
import time

import pytest
from commands import ROOT

# Each stub logs its devices, threads and arguments as a line of $CALLS.
LOG = 'echo "${CUDA_VISIBLE_DEVICES-all} ${OMP_NUM_THREADS-all} ${0##*/} ${*@Q}" >>"$CALLS"'
STUBS = {
    "python": f"""
        case $* in
          *device_count*) echo "$GPUS" 12 ;;
          *lock.py*) exec {shlex.quote(sys.executable)} -IS "$@" ;;
          *report.leakage*) [[ ! -v PRINT_LEAKAGE ]] || exec {shlex.quote(sys.executable)} "$@" ;;
          *) exit 1 ;;
        esac""",
    "multiref": f"""{LOG}
        if [[ $1 == convert ]]; then touch "${{@: -1}}"; fi
        if [[ $1 == info ]]; then printf 'arch\\tanchored_bert\\nupdates\\t7\\n'; fi
        if [[ $* == *--report-only* ]]; then
          printf '[{{}}'
          for word; do
            case $word in --*) option=$word; continue ;; esac
            [[ ${{option:-}} != --frozen ]] || printf ', {{"sources_before": 8, "leaked": 2}}'
          done
          echo ']'
        fi""",
    "fairseq-train": f'{LOG}; while [[ -e $CALLS.hold ]]; do sleep 0.01; done; sleep "${{TRAINING_TIME:-0}}"',
    "fairseq-generate": LOG,
    "torchrun": f'{LOG}; sleep "${{TRAINING_TIME:-0}}"',
}


class Machine:
    """A folder with the stubs, where every input of a recipe is the file `corpus`."""

    def __init__(self, folder):
        self.folder, self.out, self.corpus = folder, folder / "the runs", folder / "corpus"
        self.corpus.write_text("text\n")
        (folder / "bin").mkdir()
        for name, body in STUBS.items():
            (folder / "bin" / name).write_text(f"#!/usr/bin/env bash\n{body}\n")
            (folder / "bin" / name).chmod(0o755)
        self.environment = {"PATH": f"{folder}/bin:{os.environ['PATH']}", "CALLS": f"{folder}/calls", "GPUS": "0"}

    def start(self, recipe, inputs, *options, config="", **environment):
        (self.folder / "config.sh").write_text(f"seeds=(1) strategies=(cat)\n{config}")
        line = ["bash", ROOT / "scripts" / f"{recipe}.sh", "--out", self.out, "--config", self.folder / "config.sh"]
        line += [word for name in inputs.split() for word in (f"--{name}", self.corpus)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        line = list(map(str, [*line, *options]))
        return subprocess.Popen(line, env=self.environment | environment, cwd=self.folder, **pipes)

    def run(self, *args, code=0, **named):
        process = self.start(*args, **named)
        output = process.communicate(timeout=60)[0]
        assert process.returncode == code, output
        return output

    def calls(self, *words):
        """The stubs' calls that have all these words, each as [GPUs, threads, program, argument, ...]."""
        lines = map(shlex.split, (self.folder / "calls").read_text().splitlines())
        return [line for line in lines if set(words) <= set(line)]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def value(call, option):
    return call[call.index(option) + 1]


LANG8 = "lang8", "lang8 dev test filter"
ONE_STEP = """
source "$1/scripts/lib/recipe.sh"
out="$PWD/runs"
step first echo made
step second echo "$2"
"""


@pytest.mark.parametrize(
    ("word", "changed"),
    [
        ("{here}/runs/train.txt", "runs/train.txt"),
        ("{here}/runs/mine", "runs/mine/ref0"),
        ("{here}/runs/train.txt,{here}/runs/mine/ref0", "runs/mine/ref0"),
        ("{here}/runs/first/output", "runs/first/output"),
        ("runs/train.txt", "runs/train.txt"),
        ("--exclude={here}/runs/train.txt", "runs/train.txt"),
    ],
)
def test_a_changed_input_under_out_is_noticed(tmp_path, word, changed):
    def second_step_runs():
        line = ["bash", "-c", ONE_STEP, "steps", ROOT, word.format(here=tmp_path)]
        return "second: running" in subprocess.check_output(line, cwd=tmp_path, text=True)

    (tmp_path / "runs" / "mine").mkdir(parents=True)
    for name in ("train.txt", "mine/ref0"):
        (tmp_path / "runs" / name).write_text("old\n")
    assert second_step_runs()
    (tmp_path / changed).touch()
    assert not second_step_runs()
    (tmp_path / changed).write_text("new\n")
    assert second_step_runs()


def test_a_step_never_removes_an_input_in_its_folder(machine):
    mine = machine.out / "corpora" / "train" / "data.train"
    mine.parent.mkdir(parents=True)
    mine.write_text("text\n")
    assert "--lang8 lies in" in machine.run(*LANG8, "--lang8", mine, code=1)
    assert mine.exists()


def test_a_pipe_is_refused_as_an_input(machine):
    os.mkfifo(machine.folder / "pipe")
    assert "save it as a file" in machine.run(*LANG8, "--dev", "pipe", code=1)


def test_a_folder_takes_one_run_at_a_time_and_one_recipe(machine):
    hold = machine.folder / "calls.hold"
    hold.touch()
    first = machine.start(*LANG8)
    try:
        while not (machine.out / "models").exists():
            assert first.poll() is None
            time.sleep(0.01)
        manifest = (machine.out / "recipe.tsv").read_text()
        assert "is still running" in machine.run(*LANG8, code=1)
        assert (machine.out / "recipe.tsv").read_text() == manifest
    finally:
        hold.unlink()
        first.communicate(timeout=60)
    assert first.returncode == 0
    assert "results of the recipe lang8" in machine.run("english", "start gmeg conll13 conll14 jfleg", code=1)
    assert "running" not in machine.run(*LANG8)


@pytest.mark.parametrize(
    ("environment", "options", "shares"),
    [
        ({"GPUS": "4"}, ["--jobs", 2], ["0,1", "2,3"]),
        ({"GPUS": "3", "CUDA_VISIBLE_DEVICES": "5,GPU-8f,2"}, ["--jobs", 2], ["5", "GPU-8f"]),
        ({"GPUS": "8"}, ["--jobs", 2, "--processes", 3], ["0,1,2", "3,4,5"]),
        ({"GPUS": "1", "CUDA_VISIBLE_DEVICES": "3,-1,4"}, ["--jobs", 2], ["3", "3"]),
    ],
)
def test_each_job_trains_and_decodes_on_its_own_gpus(machine, environment, options, shares):
    machine.run(*LANG8, *options, config="strategies=(cat mld)", TRAINING_TIME="0.1", **environment)
    for system, share in zip(("cat", "mld"), shares, strict=True):
        model = f"{machine.out}/models/{system}/1/train"
        (training,) = machine.calls("fairseq-train", model)
        option = "--nproc-per-node" if "," in share else "--distributed-world-size"
        assert (training[0], int(value(training, option))) == (share, len(share.split(",")))
        assert [call[0] for call in machine.calls("fairseq-generate", f"{model}/checkpoint_best.pt")] == [share] * 2


def test_a_later_job_takes_the_gpu_that_is_free(machine):
    script = """
    source "$1/scripts/lib/recipe.sh"
    out=$PWD/runs jobs=2 gpus=(0 1)
    in_parallel step slow bash -c 'for _ in {1..500}; do [[ -e runs/last/.done ]] || sleep 0.01; done'
    in_parallel step quick true
    in_parallel step last printenv CUDA_VISIBLE_DEVICES
    finish_jobs"""
    subprocess.run(["bash", "-c", script, "jobs", ROOT], cwd=machine.folder, check=True)
    assert (machine.folder / "runs" / "last" / "output").read_text() == "1\n"


def test_a_run_beside_no_other_takes_all_gpus(machine):
    machine.run("english", "train gmeg conll13 conll14 jfleg", "--jobs", 4, GPUS="4")
    first, later = machine.calls("fairseq-train")
    assert (first[0], value(first, "--nproc-per-node"), later[0]) == ("all", "4", "0")
    checked = [value(call, "--train") for call in machine.calls("--report-only")]
    assert checked == [f"{machine.out}/corpora/{name}/corpus.jsonl" for name in ("first", "train")]


def test_a_launcher_places_its_own_processes(machine):
    machine.run(*LANG8, "--jobs", 2, "--processes", 16, "--launcher", "torchrun --nnodes 2", GPUS="8")
    assert [call[0] for call in machine.calls("fairseq-train") + machine.calls("fairseq-generate")] == ["all", "0", "0"]


@pytest.mark.parametrize(("environment", "threads"), [({}, "4"), ({"OMP_NUM_THREADS": "5"}, "5")])
def test_jobs_share_the_threads(machine, environment, threads):
    machine.run(*LANG8, "--jobs", 3, **environment)
    calls = machine.calls("fairseq-train") + machine.calls("fairseq-generate")
    assert {(call[0], call[1]) for call in calls} == {("all", threads)}


def test_leakage_is_on_the_console_of_every_run(machine):
    for _ in range(2):
        output = machine.run(*LANG8, PRINT_LEAKAGE="")
        for name in ("mucgec-dev", "mucgec-test"):
            assert output.index(f"warning: leakage: 2 of 8 records of {name} (25.0%)") < output.index("cat/1/train")
    (check,) = machine.calls("leakage")
    assert "--whole-records" not in check


def test_fcgec_from_a_checkpoint_with_one_part_and_no_licensed_set(machine):
    machine.run("fcgec", "train dev")
    (machine.folder / "calls").unlink()
    (machine.folder / "base.pt").write_text("weights")
    machine.run("fcgec", "train dev nacgec", "--start", "base.pt", config="parts=(leakage-handled)")
    start = str(machine.folder / "base.pt")
    (training,) = machine.calls("fairseq-train")
    assert (value(training, "--arch"), value(training, "--finetune-from-model")) == ("anchored_bert", start)
    assert training.count("--finetune-from-model") == 1 and "--activation-dropout" not in training
    assert value(*machine.calls("prepare", "--train"), "--like") == start
    assert len(machine.calls("leakage", "--whole-records", "--move")) == 1
    scored = [(value(call, "--preset"), value(call, "--gold")) for call in machine.calls("score")]
    exam = f"{machine.out}/leakage-handled/leakage/corpora/test1.jsonl"
    assert scored == [("liu2024", str(machine.corpus)), ("nacgec", exam)] * 2
    (manifest,) = machine.out.glob("*/recipe.tsv")
    assert "model\tstart\t1\tmain" in manifest.read_text() and "paper" not in manifest.read_text()


def test_english_from_a_checkpoint(machine):
    inputs = "start gmeg conll13 conll14 jfleg"
    assert "either --train or --start" in machine.run("english", f"{inputs} train", code=1)
    machine.run("english", inputs)
    (training,) = machine.calls("fairseq-train")
    assert value(training, "--finetune-from-model") == str(machine.corpus)


def test_the_report_is_told_each_checkpoint_and_how_sentences_were_split(machine):
    machine.run(*LANG8, config="split_sentences=always; train_options+=(--eval-metric mucgec)")
    rows = (machine.out / "recipe.tsv").read_text().splitlines()
    assert {"split_sentences\talways", "checkpoint\tcat\t1\t7\t"} <= set(rows)
    calls = machine.calls("fairseq-train") + machine.calls("fairseq-generate")
    assert [value(call, "--split-sentences") for call in calls] == ["always"] * 3


def test_decoding_with_multiref_correct_always_splits(machine):
    machine.run(*LANG8, config="decode_with=correct")
    assert "split_sentences\talways" in (machine.out / "recipe.tsv").read_text()
    assert len(machine.calls("multiref", "correct")) == 2
    assert not machine.calls("fairseq-generate")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ("split_sentences=yes", "must be long, always or never"),
        ("decode_with=interactive", "must be generate or correct"),
        ("decode_options+=(--split-sentences always)", "set split_sentences in the config"),
    ],
)
def test_a_bad_setting_is_refused_before_anything_runs(machine, config, message):
    assert message in machine.run(*LANG8, config=config, code=1)
    assert not machine.out.exists()


def test_a_start_that_is_no_checkpoint_is_named(machine, quick_environment):
    output = machine.run("fcgec", "train dev start", "--processes", 1, code=1, **quick_environment())
    assert "corpus: not a checkpoint" in output and "Traceback" not in output
