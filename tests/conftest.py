import os
from importlib.util import find_spec

import pytest
from availability import unavailable
from commands import ROOT, run, train
from filelock import FileLock
from hypothesis import HealthCheck, settings
from toy_task import TOY_TRAINING, toy_rows, write_jsonl

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
os.environ["OMP_NUM_THREADS"] = "1"  # the models are tiny, and tests run side by side
# Each epoch of a toy task has the same shapes, and their kernels take little memory.
os.environ["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] = os.environ["LRU_CACHE_CAPACITY"] = "8192"


def pytest_collection_modifyitems(items):
    """One worker starts with the longest file, and the other with one that trains `toy_model` for both."""
    first = {"test_recipes.py": 0, "test_average.py": 1}
    items.sort(key=lambda item: first.get(item.path.name, len(first)))


@pytest.fixture(scope="session")
def shared():
    """Public corpora and the official scorers' outputs, which are not ours to ship."""
    if not (ROOT.parent / "shared" / "data").is_dir():
        unavailable("needs the public corpora and official scores in ../shared")
    return ROOT.parent / "shared"


@pytest.fixture(scope="session")
def hub():
    """Downloads a model's files from the Hugging Face hub, and gives their folder."""
    import huggingface_hub

    def download(name, *patterns):
        try:
            return huggingface_hub.snapshot_download(name, allow_patterns=["*.json", "*.txt", *patterns])
        except OSError:
            unavailable(f"can't download {name}")

    return download


@pytest.fixture(scope="session")
def kenlm():
    if not find_spec("kenlm"):
        unavailable("needs the kenlm package")


@pytest.fixture(scope="session")
def toy(tmp_path_factory):
    """A data-bin of the toy task."""
    folder = tmp_path_factory.mktemp("toy")
    rows = toy_rows(1540, seed=0)
    files = [write_jsonl(folder / name, part) for name, part in (("train", rows[40:]), ("dev", rows[:40]))]
    splits = ["--train", files[0], "--valid", files[1], "--test", files[1]]
    run("multiref", "prepare", *splits, "--characters", "--out", folder / "bin")
    return folder / "bin"


@pytest.fixture(scope="session")
def toy_model(toy, tmp_path_factory, worker_id):
    """A checkpoint that has learnt the toy task with the two-stage loss. The first worker to need it trains it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "toy_model"
    with FileLock(f"{folder}.lock"):
        if not (folder / "checkpoint_last.pt").exists():
            train(toy, folder, *TOY_TRAINING, "--criterion", "multiref_two_stage", "--first-stage-updates", 150)
    return folder / "checkpoint_last.pt"


@pytest.fixture(scope="session")
def english(tmp_path_factory):
    """The bundled English sample, under a small sentencepiece model."""
    folder, sample = tmp_path_factory.mktemp("english") / "bin", ROOT / "examples" / "english"
    splits = ["--train", sample / "train.txt", "--valid", sample / "dev.txt"]
    run("multiref", "prepare", *splits, "--sentencepiece", 300, "--out", folder)
    return folder


@pytest.fixture(scope="session")
def cherrant_tables(shared):
    os.environ["MULTIREF_DATA"] = str(shared / "data" / "cherrant_tables")
    return os.environ["MULTIREF_DATA"]
