import os
import shutil
import subprocess
import sys
from pathlib import Path

import fairseq
from commands import ROOT, SETTINGS, TINY


def package_files(site):
    return {path.relative_to(site) for path in (site / "fairseq_multiref").rglob("*")}


def test_an_install_from_a_wheel_or_git_is_found_from_any_folder(toy, tmp_path):
    """The package goes into a folder of its own, beside a link to fairseq, as it would into site-packages."""
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "runs", "build", "*.egg-info", "__pycache__"))
    for command in ("init -q", "add .", "-c user.name=test -c user.email=test@example.org commit -qm all"):
        subprocess.run(["git", *command.split()], cwd=source, check=True)
    pip, offline = [sys.executable, "-m", "pip"], ["--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([*pip, "wheel", *offline, "-w", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    for package, target in ((wheel, site), (f"git+{source.as_uri()}", tmp_path / "from git")):
        subprocess.run([*pip, "install", *offline, "--no-compile", "--target", target, package], check=True)
    assert package_files(site) == package_files(tmp_path / "from git")
    assert {path.suffix for path in site.glob("fairseq_multiref_startup.*")} == {".py", ".pth"}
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
