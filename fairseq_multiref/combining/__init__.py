"""Choosing among the outputs of all edit levels. This works on text, and nothing here imports torch."""
