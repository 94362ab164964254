#!/usr/bin/env bash
# The strategies for several references, in English: each tunes one model further on GMEG and part of JFLEG dev.
# shellcheck disable=SC2154 # the settings come from configs/
# shellcheck source=scripts/lib/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/recipe.sh"
# shellcheck source=scripts/lib/english_sets.sh
source "$root/scripts/lib/english_sets.sh"

input train "W&I train, its M2 files joined: https://www.cl.cam.ac.uk/research/nl/bea2019st/" optional
input start "$start_is, in place of the first model and --train" optional
input gmeg "$gmeg_is"
start_recipe english "$@"
[[ -z $dry_run || -n ${given[start]:-} ]] || : "${given[train]:=TRAIN}"
[[ ${given[train]:+x} != "${given[start]:+x}" ]] || fail "give either --train or --start; see --help"

begin_part "Several references, in English"
english_sets
start_options=()
if [[ -n ${given[start]:-} ]]; then
  start_from "${given[start]}"
else
  convert first "${given[train]}" --merge --changed-only
  prepare first "$(corpus first)" "$valid" "${tokenizer[@]}"
  check_leakage
  train first first "${first_options[@]}"
  tokenizer=(--like "$out/data/first/bin")
  start_options=(--finetune-from-model "$out/first/checkpoint_best.pt")
fi

convert train "${several[@]}" --merge
prepare main "$(corpus train)" "$valid" "${tokenizer[@]}"
compare_strategies "$(corpus train)" "${start_options[@]}"
[[ -z ${given[start]:-} ]] || evaluate_checkpoint start "${given[start]}" main
report
