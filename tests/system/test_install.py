import os
import shutil
import subprocess
import sys
from pathlib import Path

import fairseq
import pytest
from barts import make_bart
from commands import ROOT, SETTINGS, TINY


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_install_is_found_from_any_folder(toy, tmp_path, way):
    """The package goes into a folder of its own, beside a link to fairseq, as it would into site-packages."""
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__"))
    pip, quick = [sys.executable, "-m", "pip"], ["--no-deps", "--no-build-isolation", "--no-index"]
    if way == "wheel":
        subprocess.run([*pip, "wheel", *quick, "-w", tmp_path, source], check=True)
        (package,) = tmp_path.glob("*.whl")
    else:
        for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm all"):
            subprocess.run(["git", *command.split()], cwd=source, check=True)
        package = f"git+{source.as_uri()}"
    subprocess.run([*pip, "install", *quick, "--target", site, package], check=True)
    shutil.rmtree(source)
    (site / "fairseq").mkdir()
    for path in Path(fairseq.__file__).parent.iterdir():
        (site / "fairseq" / path.name).symlink_to(path)
    driver = "from fairseq_cli.train import cli_main; cli_main(); import fairseq_multiref as m; print(m.__file__)"
    line = [sys.executable, "-c", driver, toy, "--user-dir", "fairseq_multiref", "--criterion", "multiref_min"]
    line += [*TINY, *SETTINGS, "--max-update", "2"]
    output = subprocess.check_output(line, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(site)}, text=True)
    assert output.splitlines()[-1].startswith(str(site))
    assert (tmp_path / "checkpoints" / "checkpoint_best.pt").exists()


@pytest.mark.usefixtures("cherrant_tables")
def test_quick_start_with_another_model_and_a_space_in_its_path(tmp_path, hub):
    model, out = make_bart(tmp_path / "a model", "pseudo-native", hub), tmp_path / "a run"
    line = ["bash", ROOT / "scripts" / "quickstart.sh", "--chinese", "--pretrained", model, "--out", out]
    output = subprocess.check_output([*line, "--", "--max-update", "2"], cwd=tmp_path, text=True)
    assert output.count("  -> ") == 6
    assert "metric:cherrant" in output
    assert (out / "checkpoints" / "checkpoint_best.pt").exists()
