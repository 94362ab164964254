"""Loading a model into someone else's program."""

import subprocess
import sys

import pytest
import torch
from building import build
from commands import ROOT

from fairseq_multiref.decoding import Decoder, DecodingOptions, load_decoder
from fairseq_multiref.errors import InputError
from fairseq_multiref.network.checkpoints import fresh_checkpoint

PROGRAM = """
import ctypes, gc, logging, os, random, sys, warnings
import numpy, torch

def settings():
    return {
        "hooks": (sys.excepthook, torch.load, warnings.showwarning),
        "environment": dict(os.environ),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "warnings": list(warnings.filters),
        "collector": gc.isenabled(),
        "torch": (torch.backends.cuda.cudnn_sdp_enabled(), torch.get_num_threads(), torch.is_grad_enabled()),
        "unpickling": set(torch.serialization.get_safe_globals()),
        "random": (torch.get_rng_state().tolist(), numpy.random.get_state()[1].tolist(), random.getstate()),
    }

symbols = []
sys.addaudithook(lambda event, args: symbols.append(args[1]) if event == "ctypes.dlsym" else None)
before = settings()
from fairseq_multiref import Corrector
from fairseq_multiref.decoding import load_decoder
Corrector.load(sys.argv[1]).correct(["abxc"])
print(load_decoder(sys.argv[1]).decode_lines(["abxc"])[0].text)
after = settings()
assert after == before, [name for name in before if before[name] != after[name]]
assert "mallopt" not in symbols

layers = {name.split(".")[1] for name in sys.modules if name.startswith("fairseq_multiref.")}
assert not layers & {"compat", "tasks", "models", "training", "criterions"}, layers
from fairseq import checkpoint_utils, utils
assert not hasattr(checkpoint_utils.load_checkpoint_to_cpu, "__wrapped__") and "eval" not in vars(utils)
"""


def test_loading_changes_nothing_else_in_the_process(toy_model):
    done = subprocess.run([sys.executable, "-c", PROGRAM, toy_model], cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout in ("abyc\n", "abzc\n")


def save_untrained(data, name, path, monkeypatch):
    """Gives the model and its vocabulary."""
    from fairseq_multiref.tasks import MultirefTask

    settings, build_model = {}, MultirefTask.build_model

    def noting_settings(task, cfg):
        settings.update(vars(cfg))
        return build_model(task, cfg)

    monkeypatch.setattr(MultirefTask, "build_model", noting_settings)
    task, model, _ = build(data, model=name)
    torch.save(fresh_checkpoint({"model": settings}, model.state_dict(), task.state_dict()), path)
    return model, task.vocabulary


@pytest.mark.parametrize("name", ["bart", "fconv", "lstm", "anchored"])
def test_each_architecture_decodes_as_it_did_before_saving(toy, tmp_path, monkeypatch, name):
    model, vocabulary = save_untrained(toy, name, tmp_path / "model.pt", monkeypatch)
    options, texts = DecodingOptions(beam=2, max_len_a=0, max_len_b=4), ["abxc", "hx"]
    decoders = load_decoder(tmp_path / "model.pt", options, "cpu"), Decoder([model], vocabulary, options)
    loaded, built = ([result.best.token_scores for result in decoder.decode(texts)] for decoder in decoders)
    assert loaded == built


@pytest.mark.parametrize(
    "settings",
    [
        {"_name": "fconv", "encoder_layers": "CODE"},
        {"_name": "lstm", "decoder_attention": "CODE"},
        {"_name": "transformer", "share_all_embeddings": False, "adaptive_softmax_cutoff": "CODE"},
    ],
)
def test_a_setting_that_fairseq_would_evaluate_is_not_run(toy_model, tmp_path, monkeypatch, settings):
    from fairseq import utils
    from fairseq.models import fconv

    for module in (utils, fconv):  # other tests have imported the plugin, which guards these
        monkeypatch.delitem(vars(module), "eval", raising=False)
    state, ran = torch.load(toy_model), tmp_path / "ran"
    code = f"__import__('os').mkdir({str(ran)!r})"
    base = state["cfg"]["model"] if settings["_name"] == "transformer" else {}
    state["cfg"]["model"] = base | {key: code if value == "CODE" else value for key, value in settings.items()}
    torch.save(state, tmp_path / "model.pt")
    with pytest.raises(InputError, match="is code"):
        load_decoder(tmp_path / "model.pt")
    assert not ran.exists()


def test_an_ensemble_averages_its_members_probabilities(toy_model, tmp_path):
    state, other = torch.load(toy_model), tmp_path / "other.pt"
    state["model"] = {name: 0.9 * weight if weight.dim() > 1 else weight for name, weight in state["model"].items()}
    state["cfg"]["model"]["save_dir"] = "run(1)"  # reads as code, but no builder evaluates it
    torch.save(state, other)
    first, second, both = (
        torch.tensor(load_decoder(model, device="cpu").decode(["abxc"])[0].best.piece_scores[0]).exp()
        for model in (toy_model, other, f"{toy_model}:{other}")
    )
    assert abs(first - second) > 1e-3
    torch.testing.assert_close(both, (first + second) / 2)

    for side in ("source", "target"):
        state["task_state"]["multiref"][side][-1] = "?"
    torch.save(state, other)
    with pytest.raises(InputError, match=r"other\.pt has another vocabulary"):
        load_decoder(f"{toy_model}:{other}")
    with pytest.raises(InputError, match=r"missing\.pt: No such file"):
        load_decoder(f"{toy_model}:{tmp_path / 'missing.pt'}")
