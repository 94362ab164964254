#!/usr/bin/env bash
# The strategies for several references, in English: each tunes one model further on GMEG and part of JFLEG dev.
# shellcheck disable=SC2154 # the settings come from configs/
# shellcheck source=scripts/lib/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/recipe.sh"
# shellcheck source=scripts/lib/english_sets.sh
source "$root/scripts/lib/english_sets.sh"

input train "W&I train, its M2 files joined: https://www.cl.cam.ac.uk/research/nl/bea2019st/" optional
input start "$start_help, in place of the first model and --train" optional
input gmeg "$gmeg_help"
start_recipe english "$@"

start=${given[start]:-} first_corpus=${given[train]:-}
if [[ -n $dry_run && -z $start ]]; then
  first_corpus=${first_corpus:-TRAIN}
fi
if [[ (-n $start && -n $first_corpus) || (-z $start && -z $first_corpus) ]]; then
  fail "give either --train or --start; see --help"
fi

begin_part "Several references, in English"
add_english_sets

# The model that every strategy starts from.
start_options=()
if [[ -n $start ]]; then
  start_from "$start"
else
  convert first "$first_corpus" --merge --changed-only
  prepare first "$(corpus first)" "$valid" "${tokenizer[@]}"
  check_leakage
  train first first "${first_options[@]}"
  tokenizer=(--like "$out/data/first/bin")
  start_options=(--finetune-from-model "$out/first/checkpoint_best.pt")
fi

convert train "${multi_reference_corpora[@]}" --merge
prepare main "$(corpus train)" "$valid" "${tokenizer[@]}"
compare_strategies "$(corpus train)" "${start_options[@]}"
[[ -z $start ]] || evaluate_checkpoint start "$start" main
report
