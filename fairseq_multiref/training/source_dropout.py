"""Source dropout: hiding some of a training batch's source tokens from the model."""

import torch

from ..network.anchored.model import AnchoredBert
from ..network.vocabulary import Vocabulary
from .batch import Sample


def drop_source(sample: Sample, model: torch.nn.Module, vocabulary: Vocabulary, rate: float) -> Sample:
    """A copy of the batch in which each source token is hidden with probability `rate`.

    A hidden token becomes <s>, which no text gives. With <unk>, the model would learn to replace the rare characters
    that it should copy. An anchored model needs the true tokens to copy from, so it is given the mask instead.
    The mask comes from torch's generator, which fairseq seeds anew at each update.
    """
    tokens = sample["net_input"]["src_tokens"]
    dictionary = vocabulary.source
    is_marker = (tokens == dictionary.bos()) | (tokens == dictionary.pad()) | (tokens == dictionary.eos())
    is_level = tokens >= vocabulary.level_ids.start  # the levels are the dictionary's last tokens
    hidden = (torch.rand(tokens.shape, device=tokens.device) < rate) & ~is_marker & ~is_level

    net_input = dict(sample["net_input"])
    is_anchored = any(isinstance(module, AnchoredBert) for module in model.modules())  # it may be wrapped for DDP
    if is_anchored:
        net_input["src_dropped"] = hidden
    else:
        net_input["src_tokens"] = tokens.masked_fill(hidden, dictionary.bos())
    return sample | {"net_input": net_input}
