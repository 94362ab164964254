"""The least that stock fairseq needs to run here, as a --user-dir: with STOCK_BF16=1, autocast.

Its own --bf16 works only on TPUs.
"""

import os

import torch
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.sequence_generator import SequenceGenerator

if os.environ.get("STOCK_BF16"):
    autocast = torch.autocast("cuda" if torch.cuda.is_available() else "cpu", torch.bfloat16)
    LabelSmoothedCrossEntropyCriterion.forward = autocast(LabelSmoothedCrossEntropyCriterion.forward)
    SequenceGenerator.generate = autocast(SequenceGenerator.generate)
