from unittest import mock

import pytest
import torch
from building import batch, build

from fairseq_multiref.corpus.levels import Levels
from fairseq_multiref.errors import InputError
from fairseq_multiref.training.source_dropout import drop_source


def source_seen_by(criterion, step):
    """The batch that a training or validation step hands to the criterion."""
    with mock.patch.object(criterion, "forward", wraps=criterion.forward) as forward:
        step()
    return forward.call_args.args[1]


@pytest.mark.parametrize(("name", "loss"), [("bart", "multiref_min"), ("lstm", "label_smoothed_cross_entropy")])
def test_only_training_drops_tokens(english, name, loss):
    task, model, criterion = build(english, "--source-dropout", 0.3, model=name, criterion=loss)
    sample = batch(task, range(12))
    tokens = sample["net_input"]["src_tokens"].clone()
    seen = source_seen_by(criterion, lambda: task.train_step(sample, model, criterion, mock.Mock(), 0))
    assert 0.2 < (seen["net_input"]["src_tokens"] != tokens).sum() / (tokens > task.src_dict.eos()).sum() < 0.4
    seen = source_seen_by(criterion, lambda: task.valid_step(sample, model, criterion))
    assert torch.equal(seen["net_input"]["src_tokens"], tokens)


def test_special_tokens_and_levels_stay(english):
    vocabulary = build(english)[0].vocabulary.with_levels(Levels((0.1, 0.2), False))
    tokens = torch.tensor([[1, 0, vocabulary.level_ids[0], 3, 7, 2]])
    sample = {"net_input": {"src_tokens": tokens}}
    hidden = drop_source(sample, torch.nn.Module(), vocabulary, 1)["net_input"]["src_tokens"]
    assert hidden.tolist() == [[1, 0, vocabulary.level_ids[0], 0, 0, 2]]


@pytest.mark.parametrize("rate", ["-0.1", "1", "nan"])
def test_a_rate_out_of_range_is_refused(english, rate):
    with pytest.raises(InputError, match="--source-dropout"):
        build(english, "--source-dropout", rate)
