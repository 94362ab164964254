"""Small random BART models, built to the conventions of the published ones."""

import json
import shutil
from pathlib import Path

import torch
import transformers

SIZES = {f"{side}_{name}": 2 for side in ("encoder", "decoder") for name in ("layers", "attention_heads")}
SIZES |= {"d_model": 32, "encoder_ffn_dim": 40, "decoder_ffn_dim": 48, "init_std": 0.2}
CHINESE = ["fnlp-v1", "fnlp-v2", "pseudo-native"]


def make_bart(folder, variant, hub):
    folder.mkdir(parents=True)
    pad, bos, eos, positions = 1, 0, 2, 512
    if variant == "english":
        for name in ("vocab.json", "merges.txt"):
            shutil.copy(Path(hub("facebook/bart-base"), name), folder)
        size = 50265
    else:
        words = Path(hub("google-bert/bert-base-chinese"), "vocab.txt").read_text(encoding="utf-8").split("\n")[:-1]
        settings = {"do_lower_case": variant == "fnlp-v1"}
        if variant == "pseudo-native":
            first = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
            words = first + [word for word in words if word not in first] + list("“”‘’")
        else:
            pad, bos, eos = 0, 101, 102
            settings |= {"tokenizer_class": "BertTokenizer"}
        if variant == "fnlp-v2":
            words += ["[EOS]", *(f"[extra{number}]" for number in range(51270 - len(words)))]
            positions, settings = 1024, settings | {"eos_token": "[EOS]"}
        (folder / "vocab.txt").write_text("".join(word + "\n" for word in words), encoding="utf-8")
        (folder / "tokenizer_config.json").write_text(json.dumps(settings))
        size = len(words)
    ids = {"pad_token_id": pad, "bos_token_id": bos, "eos_token_id": eos, "decoder_start_token_id": eos}
    torch.manual_seed(0)
    config = transformers.BartConfig(vocab_size=size, max_position_embeddings=positions, **ids, **SIZES)
    transformers.BartForConditionalGeneration(config).save_pretrained(folder)
    return folder
