import torch
from commands import run

from fairseq_multiref.decoding import load_decoder


def test_the_average_is_a_checkpoint_with_the_mean_weights(toy_model, tmp_path):
    state = torch.load(toy_model)
    weights = state["model"]
    torch.save(state | {"model": {name: 1.02 * weight for name, weight in weights.items()}}, tmp_path / "other.pt")
    run("multiref", "average", toy_model, tmp_path / "other.pt", "-o", tmp_path / "mean.pt")
    mean = torch.load(tmp_path / "mean.pt")
    torch.testing.assert_close(mean["model"], {name: 1.01 * weight for name, weight in weights.items()})
    assert "last_optimizer_state" not in mean and "tuned" not in mean["task_state"]
    assert load_decoder(tmp_path / "mean.pt").decode(["abxc"])[0].best.pieces[2] in "yz"


def test_other_vocabularies_and_architectures_are_refused(toy_model, tmp_path):
    state, other = torch.load(toy_model), tmp_path / "other.pt"
    state["task_state"]["multiref"]["source"][-1] = "?"
    torch.save(state, other)
    run("multiref", "average", toy_model, other, "-o", tmp_path / "mean.pt", check=False).refuses("another vocabulary")
    state["model"].popitem()
    torch.save(state, other)
    run("multiref", "average", toy_model, other, "-o", tmp_path / "mean.pt", check=False).refuses(
        "another architecture"
    )
    assert not (tmp_path / "mean.pt").exists()
