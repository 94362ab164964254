from pathlib import Path

import pytest
import torch
import transformers
from barts import CHINESE, make_bart
from commands import ROOT, fairseq, run, train

from fairseq_multiref.decoding import DecodingOptions, load_decoder
from fairseq_multiref.errors import InputError
from fairseq_multiref.network.loading import load_model
from fairseq_multiref.network.pretrained.architecture import bart_settings, settings_to_adopt
from fairseq_multiref.network.pretrained.hub_tokenizer import import_bart_tokenizer
from fairseq_multiref.network.pretrained.importing import import_pretrained

TEXTS = {
    "english": ["He go to café’s yesterday .", "He went."],
    "chinese": ["他昨天买了3本book，很好看。", "他买了书。"],
}


@pytest.mark.parametrize("variant", ["facebook/bart-base", "english", *CHINESE])
def test_imported_models_give_transformers_logits(tmp_path, hub, variant):
    folder = hub(variant, "*.safetensors") if "/" in variant else make_bart(tmp_path / "hf", variant, hub)
    vocabulary = import_pretrained(str(folder), [], tmp_path / "model.pt")
    ours = load_model(tmp_path / "model.pt").model
    theirs = transformers.BartForConditionalGeneration.from_pretrained(folder).eval()
    tokenizer = (transformers.BertTokenizer if variant in CHINESE else transformers.AutoTokenizer).from_pretrained(
        folder
    )

    texts = TEXTS["chinese" if variant in CHINESE else "english"]
    source, target = (torch.tensor([tokenizer(text).input_ids]) for text in texts)
    our_source, our_target = (torch.tensor([vocabulary.ids(text)]) for text in texts)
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


@pytest.mark.parametrize("forces_bos", [True, False])
def test_a_hugging_face_corrector_decodes_as_in_transformers(tmp_path, hub, forces_bos):
    folder, text = make_bart(tmp_path / "hf", "fnlp-v1", hub), TEXTS["chinese"][0]
    theirs = transformers.BartForConditionalGeneration.from_pretrained(folder).eval()
    tokenizer = transformers.BertTokenizer.from_pretrained(folder)
    source = torch.tensor([tokenizer(text).input_ids])
    theirs.generation_config.forced_bos_token_id = tokenizer.cls_token_id if forces_bos else None
    theirs.generation_config.forced_eos_token_id = tokenizer.sep_token_id
    theirs.generation_config.suppress_tokens = [int(theirs.generate(source, max_length=4)[0, 2])]
    theirs.generation_config.save_pretrained(folder)
    expected = tokenizer.convert_ids_to_tokens(theirs.generate(source, max_length=10)[0], skip_special_tokens=True)

    (folder / "modeling.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    theirs.config.auto_map = {"AutoConfig": "modeling.Config", "AutoModelForSeq2SeqLM": "modeling.Model"}
    theirs.config.save_pretrained(folder)
    verbosity = transformers.logging.get_verbosity()
    decoder = load_decoder(folder, DecodingOptions(beam=1, max_len_a=0, max_len_b=8))
    assert decoder.decode([text])[0].best.pieces == expected and len(expected) >= 7
    assert not (tmp_path / "ran").exists() and transformers.logging.get_verbosity() == verbosity
    fixed = decoder.with_options(max_len_b=30).decode(["他买了书。"], fixed=[[(1, 4)]])[0].best
    assert "买了书" in "".join(fixed.pieces) and (fixed.tokens[0] == 0) == forces_bos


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
    with pytest.raises(InputError, match="only a BART can correct"):
        load_decoder(folder)
    with pytest.raises(InputError, match="gpt2 model, not BART, BERT"):
        import_pretrained(str(folder), [], tmp_path / "model.pt")
