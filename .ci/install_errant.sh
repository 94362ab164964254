#!/usr/bin/env bash
# Adds errant and spaCy's English model to .venv, so that the tests of ERRANT's extraction run.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
python=.venv/bin/python
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# spaCy must not replace the numpy and torch that the other tests run on.
"$python" -m pip list --format freeze | grep -E '^(numpy|torch)==' >"$scratch/constraints.txt"
"$python" -m pip install --quiet --constraint "$scratch/constraints.txt" 'errant>=3.0'

site_packages=$("$python" -c 'import site; print(site.getsitepackages()[0])')
if [[ -d $site_packages/en_core_web_sm ]]; then
  exit 0
fi
if ! timeout 30 "$python" -m spacy download en_core_web_sm >"$scratch/download.log" 2>&1; then
  echo "spaCy can't download its English model; taking conda-forge's package of it." >&2
  micromamba create --quiet --yes --no-deps --prefix "$scratch/model" --channel conda-forge spacy-model-en_core_web_sm
  find "$scratch/model" -type d -name 'en_core_web_sm*' -prune -exec cp -R {} "$site_packages" \;
fi
