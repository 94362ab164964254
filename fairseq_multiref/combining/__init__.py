"""Voting on edits, and choosing among the outputs of edit levels or of whole systems. Nothing here imports torch."""
