#!/usr/bin/env bash
# Builds .venv, or does nothing if it is up to date.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

usage() {
  cat <<'END'
usage: setup.sh [--gpu | --cpu]

  --gpu   install torch's GPU build, in place of a CPU build if .venv has one
  --cpu   give a new .venv torch's CPU build, which saves several GB

By default, a new .venv gets the GPU build if there is a GPU or a sign of a cluster: sbatch, qsub, bsub or CUDA_HOME.
PYTHON picks the interpreter.
END
}
case $* in
  '' | --gpu | --cpu) asked=$* ;;
  -h | --help) usage; exit ;;
  *) usage >&2; exit 1 ;;
esac

stamp=$({ pwd -P; cat requirements.txt pyproject.toml scripts/setup.sh startup/*.py; } | cksum)
# .venv/.stamp says what the environment was built from.
up_to_date() { [[ -f .venv/.stamp && $(<.venv/.stamp) == "$stamp" ]]; }
if up_to_date && [[ $asked != --gpu ]]; then exit 0; fi

# A cluster's login node has no GPU, though the jobs that use this .venv do.
expects_gpu() {
  nvidia-smi >/dev/null 2>&1 || [[ -n ${CUDA_HOME:-} || -n $(command -v sbatch qsub bsub) ]]
}

is_new_enough() { "$1" -c 'import sys; sys.exit(sys.version_info < (3, 14))' 2>/dev/null; }

find_python() {
  for candidate in ${PYTHON:+"$PYTHON"} "python$(<.python-version)" python3; do
    if is_new_enough "$candidate"; then
      echo "$candidate"
      return
    fi
  done
  echo "error: Python 3.14 or later is needed; install one, or name it in PYTHON" >&2
  return 1
}
# With CUDA_HOME set, fairseq's build compiles optional CUDA extensions, whose sources its package lacks.
install() { env -u CUDA_HOME .venv/bin/python -m pip install --quiet "$@"; }

torch_version() { .venv/bin/python -c 'import torch; print(torch.__version__)' 2>/dev/null; }
has_gpu_build() { .venv/bin/python -c 'import sys, torch; sys.exit(not (torch.version.cuda or torch.version.hip))'; }

install_cpu_build() {
  local cpu_torch="torch==${torch#torch>=}+cpu"
  # Try pip's own sources, then PyTorch's index.
  install "$cpu_torch" 2>/dev/null ||
    install --retries 0 --timeout 20 --extra-index-url https://download.pytorch.org/whl/cpu "$cpu_torch" 2>/dev/null ||
    echo "No CPU build of torch is within reach; taking the default one." >&2
}

install_gpu_build() {
  local version
  torch_version >/dev/null || install "$torch"
  has_gpu_build && return
  # The same release, since fairseq may be compiled against it. To pip, == would accept the +cpu build; === doesn't.
  version=$(torch_version)
  if ! install "torch===${version%+*}" || ! has_gpu_build; then
    echo "error: pip's sources gave no GPU build of torch ${version%+*}. Install one with .venv/bin/pip, as" \
      "https://pytorch.org/get-started/locally/ says, or run: bash scripts/setup.sh --cpu" >&2
    exit 1
  fi
}

if [[ ! -x .venv/bin/python ]]; then
  python=$(find_python)
  "$python" -m venv .venv
elif ! is_new_enough .venv/bin/python; then
  echo "error: .venv has a Python older than 3.14; remove that folder, and run this again" >&2
  exit 1
fi

echo "Installing torch..." >&2
torch=$(grep '^torch>=' requirements.txt)
if [[ $asked == --gpu ]]; then
  install_gpu_build
elif ! torch_version >/dev/null; then
  if [[ $asked != --cpu ]] && expects_gpu; then install_gpu_build; else install_cpu_build; fi
fi
if up_to_date; then exit 0; fi

# fairseq is compiled here. An isolated build would download a second torch to do so.
echo "Installing fairseq and the rest (compiling fairseq takes a few minutes)..." >&2
install "$torch" numpy cython setuptools hatchling hatch-requirements-txt editables
install --no-build-isolation --editable '.[dev]'

# fairseq looks for --user-dir beside itself, where an editable install leaves nothing.
ln -sfn "$PWD/fairseq_multiref" "$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/fairseq_multiref"
echo "$stamp" >.venv/.stamp
