"""Hugging Face BART models, as fairseq's stock `bart`."""
