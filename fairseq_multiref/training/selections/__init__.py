"""Which reference MLD and MinL each train on, and people's judgements where they differ. `model` imports torch."""
