"""Tasks, models and batches, built in the test's own process as fairseq-train builds them."""

import torch
from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

import fairseq_multiref.tasks  # noqa: F401

_SMALL = " ".join(
    f"--{side}-{name} {value}"
    for side in ("encoder", "decoder")
    for name, value in {"layers": 2, "embed-dim": 32, "ffn-embed-dim": 48, "attention-heads": 4}.items()
)
_ENCODER = "--encoder-layers 2 --encoder-embed-dim 32 --encoder-ffn-embed-dim 48 --encoder-attention-heads 4"
_EMBED = "--encoder-embed-dim 16 --decoder-embed-dim 16 --decoder-out-embed-dim 16"
MODELS = {
    "transformer": f"--arch transformer {_SMALL}".split(),
    "pre-norm": f"--arch transformer {_SMALL} --encoder-normalize-before --decoder-normalize-before".split(),
    "bart": f"--arch bart_base {_SMALL}".split(),
    "fconv": f"--arch fconv {_EMBED} --encoder-layers [(16,3)]*2 --decoder-layers [(16,3)]*2".split(),
    "lstm": f"--arch lstm {_EMBED} --encoder-bidirectional".split(),
    "anchored": f"--arch anchored_bert {_ENCODER} --decoder-ffn-embed-dim 48".split(),
}


def build(data, *args, model="transformer", criterion="multiref_avg"):
    """The task, with its training set loaded, the model and the criterion."""
    line = [data, *MODELS[model], "--criterion", criterion, "--dropout", 0, "--save-dir", data / "none", *args]
    parsed = options.parse_args_and_arch(options.get_training_parser(), list(map(str, line)))
    cfg = convert_namespace_to_omegaconf(parsed)
    task = tasks.setup_task(cfg.task)
    torch.manual_seed(0)
    built = task, task.build_model(cfg.model), task.build_criterion(cfg.criterion)
    task.load_dataset("train", combine=True)
    return built


def batch(task, indices, split="train"):
    dataset = task.dataset(split)
    return dataset.collater([dataset[index] for index in indices])


def gradients(model, loss):
    model.zero_grad()
    loss.backward()
    return {name: weight.grad.clone() for name, weight in model.named_parameters() if weight.grad is not None}


def contents(task, split="train"):
    """[(source, [reference, ...]), ...] as space-separated pieces."""
    dataset = task.dataset(split)
    examples = (dataset[index] for index in range(len(dataset)))
    return [(task.src_dict.string(one.source), list(map(task.tgt_dict.string, one.targets))) for one in examples]
