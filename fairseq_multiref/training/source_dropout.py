"""Source dropout: hiding some of a training batch's source tokens from the model."""

from typing import Any

import torch

from ..models import AnchoredBert
from ..network.vocabulary import Vocabulary


def drop_source(sample: dict[str, Any], model: Any, vocabulary: Vocabulary, rate: float) -> dict[str, Any]:
    """A copy of the batch with a share `rate` of its source tokens hidden.

    A hidden token becomes <s>, which no text gives. With <unk>, the model would learn to replace the rare characters
    that it should copy. An anchored model needs the true tokens to copy from, so it is given the mask instead.
    The mask comes from torch's generator, which fairseq seeds anew at each update.
    """
    tokens, dictionary = sample["net_input"]["src_tokens"], vocabulary.source
    kept_ids = tokens.new_tensor([dictionary.bos(), dictionary.pad(), dictionary.eos(), *vocabulary.level_ids])
    dropped = (torch.rand(tokens.shape, device=tokens.device) < rate) & ~torch.isin(tokens, kept_ids)
    if any(isinstance(module, AnchoredBert) for module in model.modules()):  # DDP wraps the model
        hidden = {"src_dropped": dropped}
    else:
        hidden = {"src_tokens": tokens.masked_fill(dropped, dictionary.bos())}
    return sample | {"net_input": sample["net_input"] | hidden}
