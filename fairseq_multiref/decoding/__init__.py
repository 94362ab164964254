"""From a source to the model's best outputs."""
