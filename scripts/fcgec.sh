#!/usr/bin/env bash
# Liu et al. 2024, native writers' Chinese: five ways to use FCGEC's references, with and without leakage handling.
# shellcheck disable=SC2154 # the settings come from configs/
# shellcheck source=scripts/lib/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/recipe.sh"

fcgec=https://github.com/xlxwalex/FCGEC
input train "FCGEC_train_filtered.json: $fcgec"
input dev "FCGEC_valid.json: $fcgec"
input test "FCGEC_test.json: $fcgec"
input nasgec "NaSGEC-Exam, all 7,000 sentences, licensed to institutes: https://github.com/HillZhang1999/NaSGEC"
input nacgec "NaCGEC with references, whose cognates the paper moves too: https://github.com/masr2000/NaCGEC" optional
start_recipe fcgec "$@"

# compare TRAIN NASGEC
compare() {
  prepare main "$1" "${given[dev]}" "${tokenizer[@]}"
  add_set fcgec-dev "${given[dev]}" fcgec
  add_set fcgec-test "${given[test]}" - fcgec
  add_set nasgec-exam "$2" nasgec
  compare_strategies "$1"
}

whole=$out
out=$whole/leakage-handled
begin_part "FCGEC, with leakage handled" "${paper_handled[@]}"
step leakage multiref leakage --train "${given[train]}" --move "${given[nasgec]}" ${given[nacgec]:+"${given[nacgec]}"} \
  --frozen "${given[dev]}" "${given[test]}" --out "$out/leakage/corpora"
compare "$out/leakage/corpora/train.jsonl" "$out/leakage/corpora/test1.jsonl"

out=$whole/leakage-left-in first_stage_updates=$first_stage_updates_left_in
begin_part "FCGEC, with leakage left in" "${paper_left_in[@]}"
convert train "${given[train]}" --merge
compare "$(corpus train)" "${given[nasgec]}"

out=$whole
report
