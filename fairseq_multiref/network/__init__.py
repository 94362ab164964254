"""Models as weights: checkpoints, vocabularies, precision, import and export, and the tree decoder."""
