import pickle

import numpy as np
import pytest
from building import batch, build, contents
from commands import run
from torch.utils.data import DataLoader
from toy_task import write_jsonl

PAIRS = [("a b", "a c"), ("d", "d"), ("a b", "a b"), ("e f", "g h i"), ("a b", "a c"), ("e f", "e g"), ("d", "d")]
CAT = "label_smoothed_cross_entropy"


def binarize(folder, *flags, **splits):
    """A data-bin from plain fairseq-preprocess, with a dictionary for each side."""
    for split, pairs in splits.items():
        for side, lang in enumerate(("bad", "good")):
            (folder / f"{split}.{lang}").write_text("".join(pair[side] + "\n" for pair in pairs))
    prefixes = ["--trainpref", folder / "train", "--validpref", folder / "train"]
    run("fairseq-preprocess", "-s", "bad", "-t", "good", *prefixes, "--destdir", folder / "bin", *flags)
    return folder / "bin"


@pytest.fixture(scope="module")
def old_bin(tmp_path_factory):
    return binarize(tmp_path_factory.mktemp("old"), train=PAIRS)


@pytest.mark.parametrize(
    ("criterion", "flags", "expected"),
    [
        ("multiref_min", [], [("a b", ["a c"]), ("d", ["d"]), ("e f", ["g h i", "e g"])]),
        (
            "multiref_min",
            ["--keep-unchanged-references"],
            [("a b", ["a c", "a b"]), ("d", ["d"]), ("e f", ["g h i", "e g"])],
        ),
        (CAT, [], [("a b", ["a c"]), ("d", ["d"]), ("e f", ["g h i"]), ("e f", ["e g"])]),
        (CAT, ["--references", "closest"], [("a b", ["a c"]), ("d", ["d"]), ("e f", ["e g"])]),
    ],
)
def test_strategies_from_one_ordinary_data_bin(old_bin, criterion, flags, expected):
    assert contents(build(old_bin, *flags, criterion=criterion)[0]) == expected


def test_what_was_left_out_is_logged(old_bin, caplog):
    caplog.set_level("INFO")
    build(old_bin)
    assert "7 pairs give 3 sources" in caplog.text
    assert "2 repeated references and 1 unchanged" in caplog.text


@pytest.mark.parametrize("impl", ["raw", "lazy", "cached"])
def test_other_storage_formats(old_bin, tmp_path, impl):
    other = binarize(tmp_path, "--dataset-impl", impl, train=PAIRS)
    assert contents(build(other, "--dataset-impl", impl)[0]) == contents(build(old_bin)[0])


def test_shards_are_grouped_apart_and_upsampled(tmp_path):
    folder = binarize(tmp_path, train=[("a", "b"), ("a", "c")])
    for path in list(folder.glob("train.*")):
        (folder / path.name.replace("train", "train1")).write_bytes(path.read_bytes())
    assert contents(build(folder, "--upsample-primary", 2)[0]) == [("a", ["b", "c"])] * 3


def test_closeness_is_measured_on_text(tmp_path):
    """In pieces the references tie, and the first would win."""
    rows = [("the cats", ["the elephant", "the cat"]), *[(f"cat cats elephant {n}", [f"cat {n}"]) for n in range(30)]]
    corpus = write_jsonl(tmp_path / "corpus", rows)
    run("multiref", "prepare", "--train", corpus, "--sentencepiece", 200, "--out", tmp_path / "bin")
    task = build(tmp_path / "bin", "--references", "closest", criterion=CAT)[0]
    assert contents(task)[0] == ("▁the ▁cats", ["▁the ▁cat"])


@pytest.mark.parametrize("max_tokens", [60, 300, 2000])
def test_max_tokens_counts_every_reference_and_loses_no_source(english, max_tokens):
    task = build(english)[0]
    dataset = task.dataset("train")
    batches = dataset.batch_by_size(dataset.ordered_indices(), max_tokens, required_batch_size_multiple=8)
    assert sorted(np.concatenate(batches)) == list(range(len(dataset)))
    for indices in batches:
        sample = batch(task, indices)
        assert (
            len(indices) == 1 or max(sample["target"].numel(), sample["net_input"]["src_tokens"].numel()) <= max_tokens
        )


def test_validation_keeps_repeats_and_unchanged_references(tmp_path):
    rows = [("ab", ["ab", "ac", "ac"]), ("c", ["无法标注"]), ("ab", ["没有错误"])]
    corpus = write_jsonl(tmp_path / "c", rows)
    run("multiref", "prepare", "--train", corpus, "--valid", corpus, "--characters", "--out", tmp_path / "bin")
    task = build(tmp_path / "bin")[0]
    task.load_dataset("valid")
    assert contents(task, "valid") == [("a b", ["a b", "a c", "a c"]), ("a b", ["a b"])]
    assert contents(task) == [("a b", ["a c"])]


def test_spawned_workers_can_take_the_dataset(english):
    dataset = build(english)[0].dataset("train")
    copy = pickle.loads(pickle.dumps(dataset))
    assert copy.collater([copy[1], copy[2]])["target"].equal(dataset.collater([dataset[1], dataset[2]])["target"])


def test_a_batch_comes_whole_from_a_loaders_worker(english):
    """Handing a tensor over moves it to shared memory, which would leave any numpy view of it on freed memory."""
    dataset = build(english)[0].dataset("train")
    for sample in DataLoader(dataset, batch_size=32, collate_fn=dataset.collater, num_workers=1):
        assert np.array_equal(sample["tree"].sources, sample["net_input"]["src_tokens"].numpy())
