#!/usr/bin/env bash
# Sets up if needed and runs the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
bash scripts/setup.sh
PYTHON=.venv/bin/python bash scripts/install_kenlm.sh ||
  echo "kenlm needs a C++ compiler; its tests will be skipped." >&2
exec .venv/bin/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder "$@"
