"""Running the real commands quickly: each gets a fresh process, forked from one that has imported fairseq."""

import gc
import importlib
import json
import logging
import multiprocessing
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PLUGIN = ROOT / "fairseq_multiref"
BIN = Path(sys.executable).parent
LOOPBACK = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["fairseq.trainer", "torch._dynamo"])


@dataclass
class Result:
    code: int
    out: str
    err: str

    def lines(self, kind):
        """The text of fairseq's S-, T-, H- or D- lines, in order of id."""
        rows = [line.split("\t", 2 if kind in "HD" else 1) for line in self.out.split("\n") if line[:2] == f"{kind}-"]
        return [row[-1] for row in sorted(rows, key=lambda row: int(row[0][2:]))]

    def logs(self, tag):
        """The JSON log records of fairseq-train with this tag."""
        return [json.loads(line.split(" | ", 3)[3]) for line in self.out.splitlines() if f"| {tag} | {{" in line]

    def refuses(self, *phrases):
        assert self.code != 0
        assert "Traceback" not in self.err, self.err
        assert all(phrase in self.err for phrase in phrases), self.err


def _child(name, args, folder, environment):
    gc.freeze()  # or the collector would walk, and so copy, all that is imported
    multiprocessing.set_start_method(None, force=True)  # the platform's own again, for the command's data loaders
    os.environ.clear()
    os.environ.update(environment)
    for number, (file, mode) in enumerate([("in", "r"), ("out", "w"), ("err", "w")]):
        stream = open(Path(folder, file), mode)  # noqa: SIM115
        os.dup2(stream.fileno(), number)
        sys.stdin = stream if number == 0 else sys.stdin
    sys.argv = [name, *args]
    if name in ("multiref", "fairseq-train"):  # these set up logging before they import fairseq
        logging.root.handlers.clear()
        logging.root.setLevel(logging.WARNING)
    try:
        if name == "multiref":
            sys.exit(importlib.import_module("fairseq_multiref.cli.main").main())
        importlib.import_module(f"fairseq_cli.{name.removeprefix('fairseq-')}").cli_main()
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(1)


def run(name, *args, stdin="", check=True):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").write_text(stdin, encoding="utf-8")
        process = _context.Process(target=_child, args=(name, list(map(str, args)), folder, dict(os.environ)))
        process.start()
        process.join()
        result = Result(process.exitcode, *(Path(folder, file).read_bytes().decode() for file in ("out", "err")))
    assert not check or result.code == 0, result.out[-2000:] + result.err
    return result


def fairseq(name, data, *args, **options):
    return run(f"fairseq-{name}", data, "--user-dir", PLUGIN, "--num-workers", 0, *args, **options)


TINY = ["--arch", "transformer_tiny", "--share-all-embeddings"]
SETTINGS = [
    "--optimizer",
    "adam",
    "--lr",
    "3e-3",
    "--dropout",
    "0",
    "--max-tokens",
    "600",
    "--no-epoch-checkpoints",
    "--log-format",
    "json",
]


def train(data, save_dir, *args, model=TINY, **options):
    return fairseq("train", data, "--save-dir", save_dir, *model, *SETTINGS, *args, **options)


def train_line(data, save_dir, *args):
    return list(map(str, [data, "--user-dir", PLUGIN, "--save-dir", save_dir, *TINY, *SETTINGS, *args]))


def torchrun(*line):
    """Runs a command in two processes."""
    launch = [BIN / "torchrun", "--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    launch += ["--local-addr=127.0.0.1", "--no-python"]
    done = subprocess.run([*launch, *line], env=os.environ | LOOPBACK, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    return Result(0, done.stdout, done.stderr)


def on_two_processes(data, save_dir, *args):
    return torchrun(BIN / "fairseq-train", *train_line(data, save_dir, *args))
