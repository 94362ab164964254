"""scripts/setup.sh in a scratch copy, with a stub for Python and its pip."""

import shutil
import subprocess

import pytest
from commands import ROOT

# The file `torch` has the installed version. As with pip, a range is satisfied by whichever build is there.
PYTHON = r"""
case $* in
  '-m venv .venv') mkdir -p .venv/bin .venv/site && cp "$0" .venv/bin/python ;;
  '-m pip install'*)
    echo "$*" >>installs
    case $* in
      *--editable*) [[ ! -v CUDA_HOME ]] ;;
      *torch==*+cpu*) echo 2.16.0+cpu >torch ;;
      *torch===*) [[ ! -e only-cpu-builds ]] && echo 2.16.0 >torch ;;
      *'torch>='*) [[ -e torch ]] || echo "${DEFAULT_TORCH:-2.16.1}" >torch ;;
    esac ;;
  *torch.version.cuda*) [[ $(<torch) != *+cpu ]] ;;
  *'import torch'*) cat torch ;;
  *getsitepackages*) echo .venv/site ;;
esac
"""


def stub(path, body):
    path.write_text(f"#!{shutil.which('bash')}\n{body}\n")
    path.chmod(0o755)


@pytest.fixture
def checkout(tmp_path):
    for folder in ("scripts", "startup", "bin"):
        (tmp_path / folder).mkdir()
    startup = "startup/fairseq_multiref_startup.py"
    for name in ("scripts/setup.sh", "requirements.txt", "pyproject.toml", ".python-version", startup):
        shutil.copy(ROOT / name, tmp_path / name)
    for program in ("cat", "cksum", "cp", "dirname", "env", "grep", "ln", "mkdir"):
        (tmp_path / "bin" / program).symlink_to(shutil.which(program))
    stub(tmp_path / "bin" / "python3", PYTHON)
    return tmp_path


def set_up(checkout, *args, code=0, **environment):
    line = [shutil.which("bash"), checkout / "scripts" / "setup.sh", *args]
    done = subprocess.run(line, env={"PATH": str(checkout / "bin")} | environment, capture_output=True, text=True)
    assert done.returncode == code, done.stderr
    return done.stderr


def installed(checkout):
    return (checkout / "torch").read_text().strip()


@pytest.mark.parametrize(
    ("program", "environment", "args", "version"),
    [
        ("nvcc", {}, [], "2.16.0+cpu"),
        ("nvidia-smi", {}, [], "2.16.1"),
        ("sbatch", {}, [], "2.16.1"),
        ("qsub", {}, [], "2.16.1"),
        ("sbatch", {"DEFAULT_TORCH": "2.16.0+cpu"}, [], "2.16.0"),
        ("nvcc", {"CUDA_HOME": "/cuda"}, [], "2.16.1"),
        ("sbatch", {"CUDA_HOME": "/cuda"}, ["--cpu"], "2.16.0+cpu"),
        ("nvcc", {}, ["--gpu"], "2.16.1"),
    ],
)
def test_the_build_of_torch_suits_the_machine(checkout, program, environment, args, version):
    stub(checkout / "bin" / program, "")
    set_up(checkout, *args, **environment)
    assert installed(checkout) == version


def test_gpu_replaces_a_cpu_build_once(checkout):
    set_up(checkout)
    (checkout / "installs").unlink()
    for args in (["--gpu"], ["--gpu"], []):
        set_up(checkout, *args)
    assert installed(checkout) == "2.16.0"
    assert (checkout / "installs").read_text() == "-m pip install --quiet torch===2.16.0\n"


def test_gpu_fails_if_there_is_no_such_build(checkout):
    set_up(checkout)
    (checkout / "only-cpu-builds").touch()
    assert "no GPU build" in set_up(checkout, "--gpu", code=1)
    assert installed(checkout) == "2.16.0+cpu"


def test_an_environment_of_an_older_python_is_refused_and_kept(checkout):
    (checkout / ".venv" / "bin").mkdir(parents=True)
    stub(checkout / ".venv" / "bin" / "python", "exit 1")
    assert "older than 3.14" in set_up(checkout, code=1)
    assert (checkout / ".venv" / "bin" / "python").exists()


def test_opencc_is_a_release_with_arm_wheels_and_the_same_tables():
    """1.3.1 is the first with wheels for ARM Linux. 1.3.2 rewrites 坏, and 1.4 compatibility ideographs."""
    from fairseq_multiref.text.simplifying import to_simplified

    assert "opencc==1.3.1" in (ROOT / "requirements.txt").read_text().split()
    assert to_simplified("破坏 破壞 搧風") == "破坏 破坏 搧风"
