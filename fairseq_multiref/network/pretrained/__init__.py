"""Models in and out: importing Hugging Face models as fairseq checkpoints, and exporting ours."""
