#!/usr/bin/env bash
# Sets up if needed and runs the tests. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
bash scripts/setup.sh
exec .venv/bin/python -m pytest --numprocesses 2 --dist loadfile "$@"
