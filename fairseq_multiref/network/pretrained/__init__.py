"""Models in and out: Hugging Face BART as fairseq's stock `bart`, a checkpoint by itself, and exports."""
