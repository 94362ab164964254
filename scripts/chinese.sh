#!/usr/bin/env bash
# Learners' Chinese from public data: a base model from bert-base-chinese, then the five strategies and edit levels on
# YACLC. Checkpoints are chosen on held-out training data, and MuCGEC dev is the test.
# shellcheck disable=SC2154 # the settings come from configs/
# shellcheck source=scripts/lib/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/recipe.sh"

mucgec=https://github.com/HillZhang1999/MuCGEC
input learners "a folder of corpora like the test set's, such as CGED's HSK sets and Lang-8: see docs/recipes.md"
input others "a folder of further corpora, such as TOCFL and SIGHAN, for the first pass alone" optional
input yaclc "a folder with yaclc-minimal_dev.para and yaclc-fluency_dev.para: https://github.com/blcuicall/CCL2022-CLTC"
input test "MuCGEC_dev.txt: $mucgec"
input filter "filter_sentences.txt, which training must exclude: $mucgec"
start_recipe chinese "$@"

# clean NAME FOLDER [OPTION...]: makes `corpus NAME` from all files in the folder.
clean() { convert "$1" "$2"/* "${cleaning[@]}" --exclude "${given[filter]}" "${@:3}"; }

# hold_out NAME N: every Nth source of `corpus NAME` goes to `part NAME-held`, and the others to `part NAME-rest`.
hold_out() {
  step "corpora/$1-held" awk "NR % $2 == 0" "$(corpus "$1")"
  step "corpora/$1-rest" awk "NR % $2 != 0" "$(corpus "$1")"
}
part() { echo "$out/corpora/$1/output"; }

# without_leakage NAME FILE...: makes `training NAME`, which shares no sentence with the test set or a held-out one.
without_leakage() {
  step "corpora/$1" multiref leakage --train "${@:2}" --out "$out/corpora/$1/kept" \
    --frozen "${given[test]}" "$(part test-references)" "$(part learners-held)" "$(part yaclc-held)"
}
training() { echo "$out/corpora/$1/kept/train.jsonl"; }

begin_part "Learners' Chinese, from bert-base-chinese"
clean learners "${given[learners]}" --clean sentences ratio leading
clean yaclc "${given[yaclc]}"
hold_out learners "$learners_held_out"
hold_out yaclc "$yaclc_held_out"
# shellcheck disable=SC2016 # the program is awk's
step corpora/test-references awk -F '\t' '{ for (i = 3; i <= NF; i++) print $i }' "${given[test]}"

# add_synthetic_pairs: writes the learners' kinds of error into the references of `others`, changed or not.
add_synthetic_pairs() {
  clean others-whole "${given[others]}" --clean sentences
  without_leakage others-kept "$(corpus others-whole)"
  step corpora/references multiref convert "$(training others-kept)" --to aligned -o "$out/corpora/references/text"
  step corpora/clean head -n "$synthetic_pairs" "$out/corpora/references/text.ref0"
  step corpora/synthetic multiref noise --rules "$(part clean)" --like "$(part learners-rest)" "${noise_options[@]}" \
    -o "$(corpus synthetic)"
  everything+=("$(corpus synthetic)")
}

# The base model: a first pass over all data, then one over what is closest to the test set.
everything=("$(part learners-rest)")
if [[ -n ${given[others]:-} ]]; then
  clean others "${given[others]}" --clean sentences --changed-only
  everything+=("$(corpus others)")
  if ((synthetic_pairs > 0)); then
    add_synthetic_pairs
  fi
fi
without_leakage first "${everything[@]}"
prepare first "$(training first)" "$(part learners-held)" "${tokenizer[@]}"
train first first "${first_options[@]}"
start_from "$out/first/checkpoint_last.pt"

without_leakage second "$(part learners-rest)" "$root/examples/chinese/train.txt"
prepare second "$(training second)" "$(part learners-held)" "${tokenizer[@]}"
train base second "${base_options[@]}"
start_from "$out/base/checkpoint_best.pt"

per_update=$tuning_per_update
without_leakage tuning "$(part yaclc-rest)"
prepare main "$(training tuning)" "$(part yaclc-held)" "${tokenizer[@]}"
prepare levels "$(training tuning)" "$(part yaclc-held)" "${tokenizer[@]}" --edit-levels "$levels"
add_set yaclc-held-out "$(part yaclc-held)" mucgec
add_set mucgec-dev "${given[test]}" mucgec
compare_strategies "$(training tuning)" "${tuning_options[@]}"
evaluate_checkpoint base "$out/base/checkpoint_best.pt" main

train levels levels "${tuning_options[@]}" "${level_options[@]}"

# evaluate_with SYSTEM CHECKPOINT OPTION...: with further options of `multiref correct`.
evaluate_with() {
  local correct_options=("${correct_options[@]}" "${@:3}")
  evaluate_checkpoint "$1" "$2" main
}
for level in $(seq "$levels"); do
  evaluate_with "level-$level" "$out/levels/checkpoint_best.pt" --edit-level "$level"
done
evaluate_with consensus "$out/levels/checkpoint_best.pt" --rerank consensus

members=()
for strategy in "${averaged_strategies[@]}"; do
  for seed in "${seeds[@]}"; do members+=("$out/models/$strategy/$seed/train/checkpoint_best.pt"); done
done
step averaged multiref average "${members[@]}" -o "$out/averaged/model.pt"
evaluate_with tuned "$out/averaged/model.pt" "${tuned_options[@]}"
report
