"""Small random BERT-like models, under the tokenizers of the published ones."""

import shutil
from pathlib import Path

import torch
import transformers

CHINESE = "google-bert/bert-base-chinese"


def make_bert(folder, name, hub, model_class=transformers.AutoModelForMaskedLM):
    """`name` is the published model whose configuration and tokenizer it takes."""
    shutil.copytree(hub(name), folder, ignore=shutil.ignore_patterns("*.safetensors"))
    sizes = {"hidden_size": 32, "intermediate_size": 40, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = transformers.AutoConfig.from_pretrained(folder, initializer_range=0.2, **sizes)
    torch.manual_seed(0)
    model = model_class.from_config(config)
    for weight in model.parameters():  # so that no bias or layer norm has its neutral value
        weight.data += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder)
    return Path(folder)
