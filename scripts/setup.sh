#!/usr/bin/env bash
# Builds .venv, or does nothing if it is up to date. PYTHON picks the interpreter.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

stamp=$({ pwd -P; cat requirements.txt pyproject.toml scripts/setup.sh; } | cksum)
[[ -f .venv/.stamp && $(<.venv/.stamp) == "$stamp" ]] && exit 0

find_python() {
  for candidate in ${PYTHON:+"$PYTHON"} python3 python3.12 python3.11; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info[:2] not in [(3, 11), (3, 12)])' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  echo "error: Python 3.11 or 3.12 is needed; install one, or name it in PYTHON" >&2
  return 1
}
install() { .venv/bin/python -m pip install --quiet "$@"; }

if [[ ! -x .venv/bin/python ]]; then
  python=$(find_python)
  "$python" -m venv .venv
fi

echo "Installing torch..." >&2
torch=$(grep '^torch>=' requirements.txt)
if ! .venv/bin/python -c 'import torch' 2>/dev/null && ! nvidia-smi >/dev/null 2>&1; then
  # Without a GPU, a CPU build saves several GB. Try pip's own sources, then PyTorch's index.
  cpu_torch="torch==${torch#torch>=}+cpu"
  install "$cpu_torch" 2>/dev/null ||
    install --retries 0 --timeout 20 --extra-index-url https://download.pytorch.org/whl/cpu "$cpu_torch" 2>/dev/null ||
    echo "No CPU build of torch is within reach; taking the default one." >&2
fi

# Python 3.11 compiles fairseq. An isolated build would download a second torch to do so.
echo "Installing fairseq and the rest (Python 3.11 compiles fairseq, which takes a few minutes)..." >&2
install "$torch" numpy cython 'setuptools>=77' wheel
install --no-build-isolation --editable '.[dev]'

# fairseq looks for --user-dir beside itself, where an editable install leaves nothing.
ln -sfn "$PWD/fairseq_multiref" "$(.venv/bin/python -c 'import site; print(site.getsitepackages()[0])')/fairseq_multiref"
echo "$stamp" >.venv/.stamp
