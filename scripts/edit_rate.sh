#!/usr/bin/env bash
# Hotate et al. 2019: a model with edit levels beside one without, at every level and with every chooser.
# shellcheck disable=SC2154 # the settings come from configs/
# shellcheck source=scripts/lib/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/recipe.sh"
# shellcheck source=scripts/lib/english_sets.sh
source "$root/scripts/lib/english_sets.sh"

input train "Lang-8 and NUCLE, or W&I, their M2 files joined: https://www.cl.cam.ac.uk/research/nl/bea2019st/"
input clean-text "tokenized news, a sentence a line, for synthetic pairs and the language model" optional
input gmeg "$gmeg_help" optional
input lm "a KenLM model, in place of one trained here" optional
start_recipe edit_rate "$@"

lm=${given[lm]:-} clean_text=${given[clean-text]:-}

check_requirements() {
  if [[ -z $lm && $lm_order -gt 0 ]] && ! command -v lmplz >/dev/null; then
    fail "the language model needs KenLM's lmplz on PATH (see docs/levels.md), or --lm, or lm_order=0 in a --config"
  fi
  if [[ -z $clean_text && $synthetic_pairs -gt 0 ]]; then
    fail "synthetic pairs need --clean-text, or synthetic_pairs=0 in a --config"
  fi
  if [[ -n $lm || $lm_order -gt 0 ]] && ! python -c 'import kenlm' 2>/dev/null; then
    fail "the language model needs the kenlm package: bash scripts/install_kenlm.sh"
  fi
}
[[ -n $dry_run ]] || check_requirements

begin_part "Edit levels" "${paper[@]}"
add_english_sets
convert real "${given[train]}" "${multi_reference_corpora[@]}" "${cleaning[@]}"
training=$(corpus real)

# Synthetic pairs: a reverse model learns to add errors, and adds them to clean text.
if ((synthetic_pairs > 0)); then
  clean_text=${clean_text:-CLEAN-TEXT} # in a dry run
  prepare reverse "$training" "$valid" "${tokenizer[@]}"
  train reverse reverse --source-lang tgt --target-lang src --references concat
  step corpora/clean head -n "$synthetic_pairs" "$clean_text"
  step corpora/synthetic multiref noise "$out/reverse/checkpoint_best.pt" "$out/corpora/clean/output" \
    -o "$(corpus synthetic)" "${noise_options[@]}"
  convert train "$training" "$(corpus synthetic)" "${cleaning[@]}"
  training=$(corpus train)
fi
note corpus training "${training#"$out/"}"

# The language model that chooses among the levels. Without clean text, it learns from the references.
if [[ -z $lm && $lm_order -gt 0 ]]; then
  if [[ -z $clean_text ]]; then
    step corpora/references multiref convert "$(corpus real)" --to aligned -o "$out/corpora/references/text"
    clean_text=$out/corpora/references/text.ref0
  fi
  lm=$out/lm/model.arpa
  step lm lmplz --order "$lm_order" --text "$clean_text" --arpa "$lm" --memory 20% --skip_symbols --discount_fallback
fi
[[ -z $lm ]] || note lm "${lm#"$out/"}"

# run_model SYSTEM SEED [candidates]: trains and evaluates a model on the data-bin that has the system's name.
run_model() {
  train "models/$1/$2/train" "$1" --seed "$2"
  evaluate "$1" "$2" "$1" "${@:3}"
}
prepare no_token "$training" "$valid" "${tokenizer[@]}"
prepare levels "$training" "$valid" "${tokenizer[@]}" --edit-levels "$levels"
prepare_sets no_token
prepare_sets levels
note systems no_token levels
for seed in "${seeds[@]}"; do
  in_parallel run_model no_token "$seed"
  in_parallel run_model levels "$seed" candidates
done
finish_jobs
report
