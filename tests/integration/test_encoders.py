"""Starting from BERT, RoBERTa and XLM-R: the import against transformers, and the model through each command."""

import pytest
import torch
import transformers
from berts import CHINESE, make_bert
from commands import BIN, PLUGIN, ROOT, SETTINGS, fairseq, run, torchrun, train

from fairseq_multiref import Corrector
from fairseq_multiref.errors import InputError
from fairseq_multiref.network.loading import load_model
from fairseq_multiref.network.pretrained.hub_tokenizer import import_bert_tokenizer
from fairseq_multiref.network.pretrained.importing import import_pretrained
from fairseq_multiref.network.tree.layers import plain_linear

ARCH = ["--arch", "anchored_bert"]
CHINESE_TEXTS = ["他昨天买了3本book，很好看。", "他买了书。"]
ENGLISH_TEXTS = ["He don't go to the well-known café, yesterday .", "He went."]


@pytest.mark.parametrize(
    ("name", "real", "texts"),
    [
        (CHINESE, True, CHINESE_TEXTS),
        ("google-bert/bert-base-cased", False, ENGLISH_TEXTS),
        ("FacebookAI/roberta-base", False, ENGLISH_TEXTS),
        ("FacebookAI/xlm-roberta-base", False, [*CHINESE_TEXTS, *ENGLISH_TEXTS]),
    ],
)
@torch.no_grad()
def test_states_and_head_equal_transformers(tmp_path, hub, name, real, texts):
    folder = tmp_path / hub(name, "*.safetensors") if real else make_bert(tmp_path / "hf", name, hub)
    vocabulary = import_pretrained(str(folder), texts, tmp_path / "model.pt")
    ours = load_model(tmp_path / "model.pt").model
    theirs = transformers.AutoModelForMaskedLM.from_pretrained(folder).eval()
    inputs = transformers.AutoTokenizer.from_pretrained(folder)(texts, padding=True, return_tensors="pt")
    expected, real_tokens = theirs(**inputs, output_hidden_states=True), inputs.attention_mask.bool()

    rows = [torch.tensor(vocabulary.ids(text)) for text in texts]
    sources = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=1, padding_side="left")
    states = ours.encoder(sources)[0].states
    torch.testing.assert_close(states, expected.hidden_states[-1][real_tokens], atol=1e-4, rtol=0)
    ids = import_bert_tokenizer(folder, theirs.config, texts)[1]
    logits = ours.decoder.head(states, plain_linear)[:, : len(ids)]
    torch.testing.assert_close(logits, expected.logits[real_tokens][:, ids], atol=1e-3, rtol=0)
    assert ours.max_positions()[0] == 512


def test_an_encoder_without_a_head_is_taken_and_an_untied_one_refused(tmp_path, hub, caplog):
    bare = make_bert(tmp_path / "bare", CHINESE, hub, transformers.AutoModel)
    import_pretrained(str(bare), [], tmp_path / "model.pt")
    assert "no masked-language-model head" in caplog.text
    assert Corrector.load(tmp_path / "model.pt").correct(CHINESE_TEXTS)[0].text == CHINESE_TEXTS[0]

    config = transformers.AutoConfig.from_pretrained(bare, tie_word_embeddings=False)
    transformers.BertForMaskedLM(config).save_pretrained(bare)
    with pytest.raises(InputError, match="not tied"):
        import_pretrained(str(bare), [], tmp_path / "model.pt")


@pytest.fixture(scope="module")
def data(tmp_path_factory, hub):
    """A data-bin with two edit levels, in which one character is always corrected."""
    folder = tmp_path_factory.mktemp("encoder")
    blocks = (ROOT / "examples" / "chinese" / "dev.txt").read_text(encoding="utf-8").split("\n\n")[:30]
    clean = [block.splitlines()[1][2:] for block in blocks]
    rows = [f"{n}\t{text[: n % 5]}龟{text[n % 5 :]}\t{text}\t{text[:-1]}！\n" for n, text in enumerate(clean)]
    (folder / "corpus.para").write_text("".join(rows), encoding="utf-8")
    files = [word for split in ("train", "valid", "test") for word in (f"--{split}", folder / "corpus.para")]
    model = make_bert(folder / "hf", CHINESE, hub)
    log = run("multiref", "prepare", *files, "--pretrained", model, "--edit-levels", 2, "--out", folder / "bin").err
    assert "--arch anchored_bert" in log
    return folder / "bin"


def start(data):
    return ["--finetune-from-model", data / "pretrained.pt", "--label-smoothing", 0, "--freeze-layers", 1]


def test_through_the_commands(data, tmp_path):
    flags = [*start(data), "--criterion", "multiref_two_stage", "--first-stage-updates", 20, "--source-dropout", 0.05]
    flags += ["--precision", "auto", "--validate-interval", 100, "--save-interval", 100]
    # At a constant rate the loss swings, and the last model would depend on the processor's rounding.
    flags += ["--clip-norm", 1, "--lr-scheduler", "polynomial_decay", "--total-num-update", 160]
    train(data, tmp_path, *flags, "--max-update", 30, model=ARCH)
    train(data, tmp_path, *flags, "--max-update", 160, model=ARCH)  # resumes
    path = ["--path", tmp_path / "checkpoint_last.pt", "--cpu"]
    beam = fairseq("generate", data, *path)
    assert sum("龟" in line for line in beam.lines("D")) <= 3
    precision = "int8" if torch.cpu._is_avx2_supported() else "auto"
    guided = fairseq("generate", data, *path, "--search", "guided", "--precision", precision, "--rerank", "consensus")
    assert sum("龟" in line for line in guided.lines("D")) <= 3

    run("multiref", "export", tmp_path / "checkpoint_last.pt", "--fairseq", tmp_path / "slim")
    slim, source = tmp_path / "slim" / "model.pt", beam.lines("S")[0]
    assert fairseq("interactive", slim.parent, "--path", slim, stdin=source).lines("D") == beam.lines("D")[:1]
    assert Corrector.load(slim).correct([source], min_confidence=0, guard_meaning=False)[0].text == beam.lines("D")[0]
    run("multiref", "export", slim, "--huggingface", tmp_path / "hf", check=False).refuses("needs a bart_base")


def test_fairseqs_own_criterion_trains_it_and_another_arch_is_refused(data, tmp_path):
    flags = [*start(data), "--criterion", "label_smoothed_cross_entropy", "--references", "closest", "--max-epoch", 3]
    losses = [float(log["train_loss"]) for log in train(data, tmp_path, *flags, model=ARCH).logs("train")]
    assert losses[-1] < losses[0]
    train(data, tmp_path / "other", *start(data)[:2], check=False).refuses("which is a anchored_bert")


def test_two_processes_equal_one(data, tmp_path):
    flags = [*ARCH, *start(data), "--criterion", "multiref_min", "--max-update", 3, "--max-tokens", 200]
    flags += ["--optimizer", "sgd", "--lr", 0.01]
    train(data, tmp_path / "one", *flags, "--update-freq", 2, model=[])
    line = [data, "--user-dir", PLUGIN, "--save-dir", tmp_path / "two", "--num-workers", 0, *SETTINGS, *flags]
    torchrun(BIN / "fairseq-train", *map(str, line))
    weights = [torch.load(tmp_path / name / "checkpoint_last.pt")["model"] for name in ("one", "two")]
    torch.testing.assert_close(*weights, atol=1e-5, rtol=0)
