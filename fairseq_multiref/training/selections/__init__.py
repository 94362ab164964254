"""Which reference MLD and MinL each train on, and people's judgements where they differ.

MLD trains on the reference with the minimum Levenshtein distance to the source, and MinL on that with the minimum loss.
Only `model` imports torch.
"""
