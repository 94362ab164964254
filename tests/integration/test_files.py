"""Decoding text, and writing results whole or not at all."""

import errno
import gzip
import logging
import os
import signal
import stat
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from commands import BIN
from hypothesis import example, given
from hypothesis import strategies as st

from fairseq_multiref import files
from fairseq_multiref.errors import InputError
from fairseq_multiref.files import read_lines, staged, staged_folder, write_lines, write_text

TEXTS = {
    "big5": ["我昨天去了學校了。", "他們很喜歡看電影的很。"],
    "gb18030": ["我昨天去了学校了。", "他们很喜欢看电影的很。"],
    "cp1251": ["Мы живём в большой городе.", "Она любит читать книга вечером.", "Сегодня погода очень хороший."],
    "cp1252": ["She said “hello” to I.", "We don’t goes to the café."],
    "shift_jis": ["私は昨日学校を行きました。", "今日は天気がいいでした。"],
    "utf-16-le": ["We goes home.", "It rain a lot."],
}


@pytest.mark.parametrize("encoding", TEXTS)
def test_another_encoding_is_read_and_named(tmp_path, caplog, encoding):
    caplog.set_level(logging.INFO)
    (tmp_path / "text").write_bytes("\n".join(TEXTS[encoding]).encode(encoding))
    assert read_lines(tmp_path / "text") == TEXTS[encoding]
    assert "text: read as" in caplog.text


@given(st.text(st.characters(exclude_categories=["Cs", "Cc", "Cf"]), min_size=1), st.sampled_from(["", "\ufeff"]))
@example("a +ZeVnLIqe- b", "")
@example("a ~{<:Ky2;S{#,~} b", "")
@example('<?xml version="1.0" encoding="iso-8859-1"?> café', "")
def test_utf8_is_read_as_utf8_without_a_word(tmp_path, caplog, line, mark):
    caplog.set_level(logging.INFO)
    (tmp_path / "text").write_bytes((mark + line).encode())
    assert read_lines(tmp_path / "text") == [line]
    assert not caplog.text


def test_utf8_after_much_ascii(tmp_path):
    (tmp_path / "text").write_bytes(b"a" * 2**25 + "\ncafé".encode())
    assert read_lines(tmp_path / "text")[1] == "café"


def test_damaged_utf8_is_not_taken_for_another_encoding(tmp_path):
    (tmp_path / "text").write_bytes(("中文的句子\n" * 9).encode() + b"\xff\n")
    with pytest.raises(InputError, match="encoding is unclear; give --encoding"):
        read_lines(tmp_path / "text")
    with pytest.raises(InputError, match="text:10: not valid utf-8"):
        read_lines(tmp_path / "text", "utf-8")


def test_gzip(tmp_path, monkeypatch):
    path, lines = tmp_path / "text.gz", ["他去了。"] * 1000
    write_lines(path, lines)
    assert gzip.decompress(path.read_bytes()).decode().split() == read_lines(path) == lines
    (tmp_path / "cut.gz").write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="a damaged gzip file"):
        read_lines(tmp_path / "cut.gz")
    monkeypatch.setattr(files, "MAX_FILE_BYTES", 10 * path.stat().st_size)
    with pytest.raises(InputError, match="larger than the limit"):
        read_lines(path)


@pytest.mark.parametrize(("name", "overwrite"), [("thesis.tex", True), ("result", False)])
def test_a_folder_that_appears_meanwhile_is_kept(tmp_path, name, overwrite):
    out = tmp_path / "out"
    with pytest.raises(InputError, match="out holds"), staged_folder(out, ["result"], overwrite) as folder:
        (folder / "result").write_text("ours")
        write_text(out / name, "theirs")
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["theirs"]


def test_what_is_replaced_keeps_its_permissions(tmp_path):
    out = tmp_path / "out"
    write_text(out / "result", "old")
    (out / "result").chmod(0o600)
    out.chmod(0o700)
    write_text(out / "result", "new")
    with staged_folder(out, ["result"], overwrite=True) as folder:
        (folder / "result").write_text("newer")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (out, out / "result")] == [0o700, 0o600]


def test_a_stop_between_the_two_renames_keeps_the_old_folder(tmp_path, monkeypatch):
    write_text(tmp_path / "out" / "result", "old")
    monkeypatch.setattr(Path, "replace", lambda *_: sys.exit(130))
    with pytest.raises(SystemExit), staged_folder(tmp_path / "out", ["result"], overwrite=True):
        pass
    assert (tmp_path / "out" / "result").read_text() == "old"


def test_a_read_only_folder_is_named(tmp_path, monkeypatch):
    def refuse(path, *_):
        raise OSError(errno.EACCES, "Permission denied", path)

    monkeypatch.setattr(os, "mkdir", refuse)  # modes don't stop root
    with pytest.raises(PermissionError) as caught:
        write_text(tmp_path / "out", "")
    assert caught.value.filename == str(tmp_path / "out")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("library", ["torch", "tokenizers"])
def test_a_library_s_error_on_a_full_disk_becomes_an_os_error(tmp_path, library):
    import tokenizers
    import torch

    with pytest.raises(OSError, match=r"No space left.*/out'"), staged(tmp_path / "out") as place:
        place.symlink_to("/dev/full")
        if library == "torch":
            torch.save(torch.zeros(10**5), place)
        else:
            tokenizers.Tokenizer(tokenizers.models.BPE()).save(str(place))
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_printing_to_a_full_disk(tmp_path):
    (tmp_path / "corpus").write_text("He go.\tHe goes.\n")
    with open("/dev/full", "w") as full:
        done = subprocess.run([BIN / "multiref", "stats", tmp_path / "corpus"], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"error: No space left on device\n")


WAITING_COMMAND = """
import multiprocessing, sys, time
from fairseq_multiref.cli.commands import stats
from fairseq_multiref.cli.main import main
from fairseq_multiref.files import staged

def wait():
    print("ready", flush=True)
    time.sleep(60)

def run(args):
    with staged(args.files[0]) as place:
        place.write_text("half")
        pool = multiprocessing.get_context("fork").Pool(1)  # as fairseq-preprocess waits for its workers
        pool.apply_async(wait)
        pool.close()
        pool.join()

stats.run = run
sys.exit(main(["stats", sys.argv[1]]))
"""


@pytest.mark.parametrize(
    ("number", "send"), [(signal.SIGINT, os.killpg), (signal.SIGHUP, os.killpg), (signal.SIGTERM, os.kill)]
)
def test_a_signal_leaves_no_file_and_no_traceback(tmp_path, number, send):
    process = subprocess.Popen(
        [sys.executable, "-c", WAITING_COMMAND, tmp_path / "out"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # the tests may be running under nohup
    )
    process.stdout.readline()
    send(process.pid, number)
    _, errors = process.communicate(timeout=50)
    assert (process.returncode, errors, list(tmp_path.iterdir())) == (128 + number, b"", [])


INTERRUPTED_IMPORT = """
import signal, sys

def interrupt(event, args):
    if event == "import" and args[0] == "chardet":
        try:
            signal.raise_signal(signal.SIGINT)
        finally:
            raise ImportError("as compiled modules do")

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.addaudithook(interrupt)
from fairseq_multiref.cli.main import main
main(["stats", "corpus"])
"""


def test_ctrl_c_during_imports():
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_IMPORT], capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


def test_version():
    assert (
        subprocess.check_output([BIN / "multiref", "--version"], text=True)
        == f"multiref {version('fairseq-multiref')}\n"
    )
