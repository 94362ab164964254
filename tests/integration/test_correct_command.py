"""`multiref correct` and `Corrector.load`, on real checkpoints. The toy model turns each x into y, or each into z."""

import json
import os
import pty
import statistics
import subprocess
import sys
from argparse import Namespace

import pytest
import torch
from building import MODELS
from commands import BIN, ROOT, fairseq, run, train
from toy_task import toy_rows

from fairseq_multiref import Corrector
from fairseq_multiref.cli.commands.correct import WOULD_CHANGE
from fairseq_multiref.correction.confidence import LONE_POWER
from fairseq_multiref.errors import InputError

WORDS = [source for source, _ in toy_rows(1540, seed=0)[:40]]


def correct(*args, **options):
    return run("multiref", "correct", *args, **options)


@pytest.fixture(scope="module")
def corrector(toy_model):
    return Corrector.load(toy_model, precision="fp32")


def test_the_package_imports_no_torch():
    code = "import sys; from fairseq_multiref import Corrector; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_batches_give_plain_beam_searchs_texts_and_scores(toy, toy_model, corrector):
    plain, results = (
        fairseq("generate", toy, "--path", toy_model, "--beam", 12, "--cpu"),
        corrector.correct(WORDS, min_confidence=0),
    )
    assert [result.text for result in results] == plain.lines("D") != WORDS
    for result, scores in zip(results, plain.lines("P"), strict=True):  # the one edit is the whole word
        probability = 2 ** min(map(float, scores.split()))
        assert result.edits[0].confidence == pytest.approx(probability**LONE_POWER, abs=3e-3)


def test_a_file_comes_back_byte_for_byte_but_for_its_edits(toy_model, corrector, tmp_path):
    one, two = (result.text for result in corrector.correct(WORDS[:2]))
    layout = "\ufeff  {}\t\r\n\r\n👩‍👧 <s> 𠮷\r- {}\n\x1b\u2028\n" + WORDS[2]
    (tmp_path / "in").write_bytes(layout.format(*WORDS[:2]).encode())
    (tmp_path / "terms").write_text(f"other\n\n{WORDS[2]}\n")
    result = correct(toy_model, tmp_path / "in", "--protect", tmp_path / "terms")
    assert result.out == layout.format(one, two)
    assert "protecting 2 terms" in result.err and "edits: 2;" in result.err

    rows = list(map(json.loads, correct(toy_model, "--json", tmp_path / "in", "--protect", WORDS[0]).out.splitlines()))
    assert [row["source"] for row in rows] == [
        f"  {WORDS[0]}\t",
        "",
        "👩‍👧 <s> 𠮷",
        f"- {WORDS[1]}",
        "\x1b\u2028",
        WORDS[2],
    ]
    assert rows[0] == {"source": rows[0]["source"], "text": rows[0]["source"], "edits": []}
    (edit,) = rows[3]["edits"]
    assert edit == {"start": 2, "end": 2 + len(two), "replacement": two, "confidence": edit["confidence"]}
    assert correct(toy_model, "--min-confidence", 1, stdin=f"{WORDS[0]}\n").out == f"{WORDS[0]}\n"


def test_several_files_are_checked_and_rewritten_in_their_own_encodings(toy_model, corrector, tmp_path):
    word, fixed = WORDS[0], corrector.correct(WORDS[:1])[0].text
    layout = "# {0}\r\n\r\n    {1}\r\n\r\n我们明天去北京看朋友，你们去不去？\r\n"
    files = {"marked.md": "utf-8-sig", "wide.md": "utf-16-be", "legacy.md": "gb18030"}

    def content(name, heading):
        mark = "\ufeff" if name == "wide.md" else ""
        return (mark + layout.format(heading, word)).encode(files[name])

    paths = [tmp_path / name for name in files]
    for path in paths:
        path.write_bytes(content(path.name, word))
        path.chmod(0o640)
    clean, damaged = tmp_path / "clean.txt", tmp_path / "damaged.txt"
    clean.write_text(f"`{word}`\n")
    damaged.write_bytes(f"\ufeff{word}\n".encode() + b"\xff")
    untouched = clean.stat()

    checked = correct(toy_model, "--check", *paths, clean, check=False)
    assert checked.code == WOULD_CHANGE
    assert checked.out.splitlines() == [f"{path}:1: # [-{word}-]{{+{fixed}+}}" for path in paths]
    correct(toy_model, "--in-place", *paths, damaged, check=False).refuses(f"{damaged}:2: not valid utf-8")
    assert [path.read_bytes() for path in paths] == [content(name, word) for name in files]

    assert correct(toy_model, "--in-place", *paths, clean, paths[0]).out == ""
    assert [path.read_bytes() for path in paths] == [content(name, fixed) for name in files]
    assert {path.stat().st_mode & 0o777 for path in paths} == {0o640}
    assert (clean.stat().st_ino, clean.stat().st_mtime_ns) == (untouched.st_ino, untouched.st_mtime_ns)
    assert len(list(tmp_path.iterdir())) == 5
    assert correct(toy_model, "--check", clean).out == ""


def test_a_terminal_gets_a_coloured_answer_to_each_line(toy_model, corrector):
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    line = [BIN / "multiref", "correct", toy_model]
    with subprocess.Popen(line, stdin=theirs, stdout=theirs, stderr=subprocess.PIPE, env=environment) as process:
        os.close(theirs)
        with open(ours, "r+b", buffering=0) as terminal:
            for result in corrector.correct(WORDS[:2]):
                terminal.write(f"{result.source}\n".encode())
                _, answer = terminal.readline(), terminal.readline().decode()  # the first is the echo
                assert answer == f"\x1b[9;31m{result.source}\x1b[0m\x1b[4;32m{result.text}\x1b[0m\r\n"
            terminal.write(b"\x04")
            assert process.stderr.read().startswith(b"> > > edits: 2;")
    assert process.returncode == 0


class Hostile:
    def __reduce__(self):
        return os.mkdir, (self.path,)


def test_a_wrong_checkpoint_is_named_in_one_line(toy_model, tmp_path):
    state, hostile = torch.load(toy_model), Hostile()
    hostile.path = str(tmp_path / "ran")
    states = {
        "weights": state["model"],
        "stock": state | {"task_state": {}},
        "damaged": state | {"model": {key: value for key, value in state["model"].items() if "fc1" not in key}},
        "code": state | {"extra_state": hostile},
    }
    for name, content in states.items():
        torch.save(content, tmp_path / name)
    torch.save(state | {"args": Namespace()}, tmp_path / "old", _use_new_zipfile_serialization=False)
    for name, data in {"cut": toy_model.read_bytes(), "empty": b""}.items():
        (tmp_path / name).write_bytes(data[:-1000])
    (tmp_path / "text").write_text("He go home.\n")
    causes = {
        "missing": "No such file",
        **dict.fromkeys(["cut", "empty"], "truncated"),
        "old": "from before torch 1.6",
        "text": "not a checkpoint",
        "weights": "not a fairseq checkpoint",
        "stock": "not made by `multiref prepare`",
        "damaged": "damaged",
        "code": "without running its code",
    }
    for name, cause in causes.items():
        result = correct(tmp_path / name, check=False)
        result.refuses(str(tmp_path / name), cause)
        assert (result.out, result.err.count("\n")) == ("", 1)
    assert not (tmp_path / "ran").exists()


def test_wrong_options_are_refused(toy_model):
    correct(toy_model, "absent.txt", check=False).refuses("absent.txt: No such file")
    correct(toy_model, "--protect", "absent.txt", check=False).refuses("absent.txt: no such file")
    correct(toy_model, "--encoding", "klingon", check=False).refuses("unknown encoding")
    correct(toy_model, "--in-place", check=False).refuses("standard input is not one")
    correct(toy_model, "--min-confidence", 50, check=False).refuses("from 0 to 1")
    for options, cause in [
        ({"edit_level": 2}, "no edit levels"),
        ({"device": "abacus"}, "no device"),
        ({"precision": "fp8"}, "one of"),
    ]:
        with pytest.raises(InputError, match=cause):
            Corrector.load(toy_model, **options)


def test_a_convolutional_model_with_levels_decodes_as_fairseq_does(tmp_path):
    """The model is untrained, so each level gives its own nonsense, which runs away."""
    sample, checkpoint = ROOT / "examples" / "english" / "dev.txt", tmp_path / "checkpoint_last.pt"
    data = tmp_path / "bin"
    run("multiref", "prepare", "--train", sample, "--valid", sample, "--characters", "--edit-levels", 2, "--out", data)
    train(
        data, tmp_path, "--criterion", "multiref_avg", "--max-update", 1, "--disable-validation", model=MODELS["fconv"]
    )
    found = []
    for name, value in (("edit_level", 1), ("edit_level", 2), ("rerank", "softmax")):
        corrector = Corrector.load(checkpoint, device="cpu", precision="fp32", beam=2, **{name: value})
        flags = ["--path", checkpoint, "--cpu", "--beam", 2, "--" + name.replace("_", "-"), value]
        plain = fairseq("interactive", data, *flags, stdin="He go.\n")
        output = corrector.decoder.decode(["He go."])[0].best
        assert output.pieces == plain.lines("H")[0].split()
        found.append(output.piece_scores)
    assert found[0] != found[1] and found[2] == pytest.approx(max(found[:2], key=statistics.mean), abs=1e-4)
    result = correct(checkpoint, "--beam", 2, "--rerank", "softmax", stdin="He go.\n")
    assert result.out == "He go.\n" and "1 whose output ran away" in result.err


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_a_gpu_is_taken_and_gives_the_cpus_texts(toy_model):
    before = torch.cuda.memory_allocated()
    correctors = Corrector.load(toy_model), Corrector.load(toy_model, device="cpu", precision="fp32")
    assert torch.cuda.memory_allocated() > before
    on_gpu, on_cpu = ([result.text for result in one.correct(WORDS)] for one in correctors)
    assert on_gpu == on_cpu


def test_hard_lines_survive_a_real_model(shared, hub, tmp_path):
    """BART as published mostly copies. Whatever else it does, only plain words and their punctuation may change."""
    from fairseq_multiref.network.pretrained.importing import import_pretrained

    import_pretrained(hub("facebook/bart-base", "*.safetensors"), [], tmp_path / "bart.pt")
    text = (shared / "cases" / "hard_text.txt").read_text(encoding="utf-8")
    (result,) = Corrector.load(tmp_path / "bart.pt").correct([text])
    for start, end, replacement, _ in result.edits:
        assert set((text[start:end] + replacement).lower()) <= set("abcdefghijklmnopqrstuvwxyz .,'")
    for kept in [
        "a.b@example.org",
        "https://example.org/a_b?x=1&y=2",
        "Okoro",
        "Zürich",
        "Maple Cafe",
        "<unk>",
        "[UNK]",
    ]:
        assert kept in result.text
    assert result.unreadable < len(text.splitlines())
