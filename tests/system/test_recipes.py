"""Each recipe from end to end, on the bundled samples and a tiny model, in a folder with spaces in its name."""

import fcntl
import json
import os
import re
import signal
import subprocess
import time
import zipfile
from difflib import SequenceMatcher

import pytest
from commands import ROOT
from language_model import write_arpa

from fairseq_multiref.corpus import Record, read_corpus

TINY = """
seeds=(1) tokenizer=(--characters) model_options=(--arch transformer_tiny --share-all-embeddings)
per_update=400 per_pass=400 first_stage_updates=2 first_stage_updates_left_in=2 first_options=(--criterion multiref_avg)
train_options+=(--max-epoch 1 --precision fp32 --num-workers 0 --cpu)
decode_options=(--beam 1 --max-len-a 1 --max-len-b 2 --max-tokens 2000 --num-workers 0)
"""
MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "my corpora").mkdir()
    return tmp_path / "my corpora"


def sample(language, part, count):
    return read_corpus(ROOT / "examples" / language / f"{part}.txt")[:count]


def write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(line + "\n" for line in lines), encoding="utf-8")
    return path


def para(path, records, references=True):
    return write(path, ("\t".join([record.id, record.source, *record.references * references]) for record in records))


@pytest.fixture
def start(folder, quick_environment):
    """Starts a recipe with the tiny settings and these further ones."""

    def start_recipe(name, settings, *args):
        config = write(folder / "tiny.sh", [TINY, settings])
        line = ["bash", ROOT / "scripts" / f"{name}.sh", "--config", config, "--out", folder / "the runs", *args]
        environment = quick_environment()
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(list(map(str, line)), env=environment, text=True, start_new_session=True, **pipes)

    return start_recipe


def finish(process):
    output = process.communicate(timeout=600)[0]
    assert process.returncode == 0, output
    return output


def test_lang8_resumes_after_a_kill(folder, start, cherrant_tables):
    train, dev = sample("chinese", "train", 60), sample("chinese", "dev", 12)
    rows = ("\t".join(["1", str(len(record.references)), record.source, *record.references]) for record in train)
    inputs = ["--lang8", write(folder / "data.train", rows), "--filter", write(folder / "filter", [train[0].source])]
    inputs += ["--dev", para(folder / "dev", dev), "--test", para(folder / "test", dev, references=False)]
    line = "lang8", "strategies=(two_stage); train_options+=(--max-epoch 12)", *inputs, "--processes", 1
    first, model = start(*line), folder / "the runs" / "models" / "two_stage" / "1"
    while not (model / "train" / "checkpoint_last.pt").exists():
        assert first.poll() is None, first.stdout.read()
        time.sleep(0.02)
    os.killpg(first.pid, signal.SIGKILL)
    first.communicate()
    with open(folder / "the runs" / ".recipe", "a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # waits for the killed steps to end

    output = finish(start(*line))
    assert "data/main: already done" in output and "two_stage/1/train: running" in output
    assert re.search(r"Loaded checkpoint .*checkpoint_last\.pt", (model / "train" / "output").read_text())
    with zipfile.ZipFile(model / "mucgec-test.leaderboard" / "mucgec-test.zip") as archive:
        lines = archive.read(*archive.namelist()).decode().splitlines()
    assert [line.split("\t")[1] for line in lines] == [record.source for record in dev]
    assert "| AvgL + MinL | 1 " in output and "pick the same reference" in output
    log = (model / "train" / "output").read_text()
    chosen = re.findall(r"checkpoint_best\.pt \(epoch \d+ @ (\d+) updates", log)[-1]
    assert re.search(rf"\| {chosen} +\| \d+ +\| {int(chosen) - 2} +\|", output.split("## Chosen checkpoints")[1])

    (model / "train" / "checkpoint_best.pt").unlink()
    again = finish(start(*line))
    assert ": running" not in again
    assert again.split("## Chosen checkpoints")[1] == output.split("## Chosen checkpoints")[1]


def fcgec(path, records):
    """Each reference replaces the whole source."""

    def entry(record):
        operations = [
            {"Modify": [{"pos": 0, "tag": f"MOD_{len(record.source)}", "label": text}]} for text in record.targets
        ]
        known = {"error_flag": 1, "error_type": "CM", "operation": json.dumps(operations)} if operations else {}
        return {"sentence": record.source, "version": "test"} | known

    return write(path, [json.dumps({record.id: entry(record) for record in records})])


def test_fcgec_on_two_processes(folder, start, cherrant_tables):
    train, held = sample("chinese", "train", 100), sample("chinese", "dev", 24)
    inputs = ["--train", fcgec(folder / "train.json", [*train, Record("leak", held[0].source, held[0].references)])]
    inputs += ["--dev", fcgec(folder / "dev.json", held[:8]), "--nasgec", para(folder / "exam", held[16:] + train[:1])]
    inputs += ["--test", fcgec(folder / "test.json", [Record(record.id, record.source) for record in held[8:16]])]
    output, runs = finish(start("fcgec", "strategies=(min)", *inputs, "--processes", 2)), folder / "the runs"
    handled, left_in = (re.findall(r"sentences:(\d+)", part) for part in output.split("# FCGEC, with leakage")[1:])
    assert re.findall(r"leakage: (\d) of \d records of fcgec-dev", output) == ["0", "1"]
    assert re.search(r"\| fcgec-dev +\| main +\| 8 +\| 1 ", output.split("## Leakage")[2])
    assert int(handled[1]) < int(left_in[1]) == 9
    assert held[0].source not in (runs / "leakage-handled" / "leakage" / "corpora" / "train.jsonl").read_text()
    assert (
        "training on 2 devices" in (runs / "leakage-left-in" / "models" / "min" / "1" / "train" / "output").read_text()
    )
    assert len(list(runs.glob("*/models/min/1/fcgec-test.leaderboard/fcgec-test.zip"))) == 2


def m2(path, records):
    def block(record):
        old, new = record.source.split(), record.targets[0].split()
        edits = [edit for edit in SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
        lines = (f"A {a} {b}|||{tag}|||{' '.join(new[c:d])}|||REQUIRED|||-NONE-|||0\n" for tag, a, b, c, d in edits)
        return f"S {record.source}\n{''.join(lines)}"

    return write(path, map(block, records))


def aligned(prefix, source, records):
    write(prefix.with_name(prefix.name + source), (record.source for record in records))
    for number in range(4):
        write(
            prefix.with_name(f"{prefix.name}ref{number}"),
            (record.targets[number % len(record.targets)] for record in records),
        )


def english_inputs(folder):
    train, held = sample("english", "train", 90), sample("english", "dev", 24)
    aligned(folder / "jfleg" / "dev.", "src", held[:8])
    aligned(folder / "jfleg" / "test.", "src", [Record("1", f"{MARKUP} is here .", (f"{MARKUP} was here .",))])
    inputs = ["--conll13", m2(folder / "13.m2", held[8:16]), "--conll14", m2(folder / "14.m2", held[16:])]
    return [*inputs, "--jfleg", folder / "jfleg", "--train", m2(folder / "train.m2", train), "--processes", 1]


def test_edit_rate_with_the_convolutional_model(folder, start, kenlm):
    clean = [record.targets[0] for record in sample("english", "train", 30)]
    inputs = ["--clean-text", write(folder / "news", clean), "--lm", write_arpa(folder / "lm", map(str.split, clean))]
    settings = """
        tokenizer=(--sentencepiece 200) levels=2 synthetic_pairs=10 per_update=16 per_pass=16 noise_options+=(--beam 2)
        model_options=(--arch fconv --{en,de}coder-{embed-dim=16,layers='[(16,3)]*2'} --decoder-out-embed-dim 16)
    """
    output = finish(start("edit_rate", settings, *english_inputs(folder), *inputs, "--jobs", 2))
    synthetic = read_corpus(folder / "the runs" / "corpora" / "synthetic" / "corpus.jsonl")
    assert [record.references[0] for record in synthetic] == clean[:10]
    table = output.split("## conll14, by edit level")[1].split("##")[0]
    rows = [line.split("|")[1].strip() for line in table.splitlines() if line.startswith("| ")]
    assert rows == ["output", "no token", "level 1", "level 2", "softmax", "LM", "consensus", "gold", "oracle"]
    page = (folder / "the runs" / "report.html").read_text()
    assert "<script" not in page and "&lt;script&gt;" in page and not re.search(r'(src|href)="(?!data:)', page)


def test_english(folder, start):
    for name, part in (("fce", slice(90, 100)), ("wiki", slice(100, 110))):
        write(folder / "gmeg" / name / "source", (record.source for record in sample("english", "train", 110)[part]))
        for number in range(4):
            references = (
                record.targets[number % len(record.targets)] for record in sample("english", "train", 110)[part]
            )
            write(folder / "gmeg" / name / f"ref{number}", references)
    settings = "strategies=(cat mld); jfleg_dev_trained=4"
    output = finish(start("english", settings, *english_inputs(folder), "--gmeg", folder / "gmeg", "--jobs", 2))
    assert len(read_corpus(folder / "the runs" / "corpora" / "train" / "corpus.jsonl")) == 24
    assert re.search(r"\| MLD .*\| \d\.\d{3} +\|\n", output.split("## jfleg-test")[1])
