from pathlib import Path

import pytest
import torch
import transformers
from barts import CHINESE, make_bart
from commands import ROOT, fairseq, run, train
from fairseq import checkpoint_utils

from fairseq_multiref.errors import InputError
from fairseq_multiref.network.pretrained.architecture import bart_settings, settings_to_adopt
from fairseq_multiref.network.pretrained.hub_tokenizer import import_bart_tokenizer
from fairseq_multiref.network.pretrained.importing import import_pretrained
from fairseq_multiref.tasks import MultirefTask
from fairseq_multiref.tasks.config import MultirefTaskConfig

TEXTS = {
    "english": ["He go to café’s yesterday .", "He went."],
    "chinese": ["他昨天买了3本book，很好看。", "他买了书。"],
}


@pytest.mark.parametrize("variant", ["facebook/bart-base", "english", *CHINESE])
def test_imported_models_give_transformers_logits(tmp_path, hub, variant):
    folder = hub(variant, "*.safetensors") if "/" in variant else make_bart(tmp_path / "hf", variant, hub)
    vocabulary = import_pretrained(str(folder), [], tmp_path / "model.pt")
    task = MultirefTask(MultirefTaskConfig(), vocabulary)
    (ours,), _ = checkpoint_utils.load_model_ensemble([str(tmp_path / "model.pt")], task=task)
    theirs = transformers.BartForConditionalGeneration.from_pretrained(folder).eval()
    tokenizer = (transformers.BertTokenizer if variant in CHINESE else transformers.AutoTokenizer).from_pretrained(
        folder
    )

    texts = TEXTS["chinese" if variant in CHINESE else "english"]
    source, target = (torch.tensor([tokenizer(text).input_ids]) for text in texts)
    lines = ("<s> " + " ".join(vocabulary.tokenizer.encode(text)) for text in texts)
    our_source, our_target = (task.src_dict.encode_line(line, add_if_not_exist=False).long()[None] for line in lines)
    rows = import_bart_tokenizer(tmp_path / folder, theirs.config, [])[1]
    with torch.no_grad():
        expected = theirs(source, labels=target).logits[..., rows]
        logits = ours.eval()(our_source, None, our_target.roll(1, 1))[0]
    torch.testing.assert_close(logits, expected, atol=1e-4, rtol=0)
    assert ours.max_positions() == (theirs.config.max_position_embeddings,) * 2


def test_a_chinese_model_gains_missing_characters_and_runs_end_to_end(tmp_path, hub):
    sample, data = ROOT / "examples" / "chinese", tmp_path / "bin"
    splits = ["--train", sample / "train.txt", "--valid", sample / "dev.txt"]
    log = run(
        "multiref", "prepare", *splits, "--pretrained", make_bart(tmp_path / "hf", "fnlp-v1", hub), "--out", data
    ).err
    assert "references, 0 of" in log.split("train:")[-1].split("valid:")[0]
    assert {"“", "”", "…"} <= set((data / "dict.src.txt").read_text().split()[-60:])
    flags = ["--criterion", "multiref_min", "--max-update", 2, "--finetune-from-model", data / "pretrained.pt"]
    assert "--encoder-layers is 2 there, 6 here" in train(data, tmp_path, *flags, model=["--arch", "bart_base"]).out
    train(data, tmp_path, *flags, "--max-update", 3, model=["--arch", "bart_base"])  # resumes
    result = fairseq(
        "interactive", data, "--path", tmp_path / "checkpoint_last.pt", "--beam", 2, stdin="他说：“好。”\n"
    )
    assert result.lines("S") == ["他 说 ： “ 好 。 ”"]
    train(data, tmp_path / "other", *flags, check=False).refuses("--arch transformer_tiny doesn't match", "bart_base")


def test_a_special_token_that_the_model_lacks_is_left_out(hub):
    folder = Path(hub("facebook/bart-large-cnn"))
    tokenizer, rows = import_bart_tokenizer(folder, transformers.AutoConfig.from_pretrained(folder), [])
    assert len(tokenizer.symbols) == len(rows) == 50264
    assert tokenizer.decode(tokenizer.encode("a <mask> b")) == "a <mask> b"


def test_a_mismatch_with_arch_is_named():
    base = bart_settings({"encoder_embed_dim": 768, "encoder_layers": 6, "max_source_positions": 512})
    assert (
        settings_to_adopt({"arch": "bart_base", "max_source_positions": 1024}, base, "m")["max_source_positions"] == 512
    )
    with pytest.raises(InputError, match=r"--arch bart_large doesn't match m, which is a bart_base.*6 there, 12 here"):
        settings_to_adopt({"arch": "bart_large"}, base, "m")
    with pytest.raises(InputError, match="--decoder-attention-heads is 12 there, 8 here"):
        settings_to_adopt({"arch": "bart_base", "decoder_attention_heads": 8}, base, "m")


def test_what_fairseq_cannot_hold_is_refused(tmp_path, hub):
    folder = make_bart(tmp_path / "hf", "fnlp-v1", hub)
    model = transformers.BartForConditionalGeneration.from_pretrained(folder)
    model.final_logits_bias += 1
    model.config.decoder_start_token_id = 101
    model.save_pretrained(folder)
    with pytest.raises(InputError, match=r"final_logits_bias is not zero.*decoder doesn't start"):
        import_pretrained(str(folder), [], tmp_path / "model.pt")
    transformers.GPT2Config().save_pretrained(folder)
    with pytest.raises(InputError, match="gpt2 model, not BART, BERT"):
        import_pretrained(str(folder), [], tmp_path / "model.pt")
