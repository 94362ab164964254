"""A --user-dir with the least that stock fairseq needs in order to be benchmarked.

It lets checkpoints load under the current torch. With STOCK_BF16=1 it turns on autocast, since fairseq's own --bf16
works only on TPUs.
"""

import os
from argparse import Namespace

import torch
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.sequence_generator import SequenceGenerator

torch.serialization.add_safe_globals([Namespace])
torch.backends.cuda.enable_cudnn_sdp(False)  # as the plugin does, or each shape of batch is compiled anew
if os.environ.get("STOCK_BF16"):
    autocast = torch.autocast("cuda" if torch.cuda.is_available() else "cpu", torch.bfloat16)
    LabelSmoothedCrossEntropyCriterion.forward = autocast(LabelSmoothedCrossEntropyCriterion.forward)
    SequenceGenerator.generate = autocast(SequenceGenerator.generate)
