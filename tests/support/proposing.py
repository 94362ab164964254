"""What edit levels propose, without a model."""

import math

from fairseq_multiref.combining.candidates import Candidate, Proposals


def proposals(source, *levels):
    """Each level is a text, or texts with their probabilities."""
    lists = ({level: 1} if isinstance(level, str) else level for level in levels)
    rows = ((number, text, chance) for number, texts in enumerate(lists, 1) for text, chance in texts.items())
    return Proposals(source, [Candidate(number, text, math.log(chance) / 4, 4) for number, text, chance in rows])
