#!/usr/bin/env bash
# Installs the kenlm package for the `python` on PATH, or for PYTHON, unless it has it. It needs a C++ compiler.
# kenlm's release holds C++ from an old Cython, which today's Python can't compile, so that file is generated again.
set -euo pipefail
python=${PYTHON:-python}
if "$python" -c 'import kenlm' 2>/dev/null; then exit 0; fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$python" -m pip install --quiet --target "$scratch/cython" cython
"$python" -m pip download --quiet --no-deps --dest "$scratch" kenlm==0.3.0
tar -xf "$scratch/kenlm-0.3.0.tar.gz" -C "$scratch"
PYTHONPATH=$scratch/cython "$python" -m cython --cplus "$scratch/kenlm-0.3.0/python/kenlm.pyx"
"$python" -m pip install --quiet "$scratch/kenlm-0.3.0"
