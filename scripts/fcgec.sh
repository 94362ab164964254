#!/usr/bin/env bash
# Liu et al. 2024, native writers' Chinese: five ways to use FCGEC's references, with and without leakage handling.
# shellcheck disable=SC2154 # the settings come from configs/
# shellcheck source=scripts/lib/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/recipe.sh"

fcgec=https://github.com/xlxwalex/FCGEC
input train "FCGEC_train_filtered.json: $fcgec"
input dev "FCGEC_valid.json: $fcgec"
input test "FCGEC_test.json: $fcgec" usual
input nasgec "NaSGEC-Exam, all 7,000 sentences, licensed to institutes: https://github.com/HillZhang1999/NaSGEC" usual
input nacgec "NaCGEC with references, scored if there is no NaSGEC: https://github.com/masr2000/NaCGEC" optional
input start "$start_help, in place of the pretrained BART" optional
start_recipe fcgec "$@"

((${#parts[@]})) || fail "the config's parts are empty"
for part in "${parts[@]}"; do
  [[ $part == leakage-handled || $part == leakage-left-in ]] ||
    fail "unknown part $part; the parts are leakage-handled and leakage-left-in"
done
if [[ -n ${given[start]:-} ]]; then
  start_from "${given[start]}"
  paper_handled=() paper_left_in=()
fi

# With leakage handled, an exam set's sentences that have a cognate in training move there. The first set is scored.
exams=()
for name in nasgec nacgec; do
  [[ -z ${given[$name]:-} ]] || exams+=("${given[$name]}")
done

# compare TRAIN EXAM: runs the strategies on the corpus TRAIN, and scores them on FCGEC and the exam set EXAM.
compare() {
  local train=$1 exam=$2
  prepare main "$train" "${given[dev]}" "${tokenizer[@]}"
  add_set fcgec-dev "${given[dev]}" liu2024
  if [[ -n ${given[test]:-} ]]; then
    if ((test_has_references)); then
      add_set fcgec-test "${given[test]}" fcgec # as the leaderboard scores it
    else
      add_set fcgec-test "${given[test]}" - fcgec
    fi
  fi
  if [[ -n ${given[nasgec]:-} ]]; then
    add_set nasgec-exam "$exam" nasgec
  elif [[ -n ${given[nacgec]:-} ]]; then
    add_set nacgec "$exam" nacgec
  fi
  compare_strategies "$train"
  [[ -z ${given[start]:-} ]] || evaluate_checkpoint start "${given[start]}" main
}

with_leakage_handled() {
  local test_sets=()
  if ((${#exams[@]} > 0)); then
    test_sets+=(--move "${exams[@]}")
  fi
  test_sets+=(--frozen "${given[dev]}")
  if [[ -n ${given[test]:-} ]]; then
    test_sets+=("${given[test]}")
  fi
  begin_part "FCGEC, with leakage handled" "${paper_handled[@]}"
  step leakage multiref leakage --whole-records --train "${given[train]}" "${test_sets[@]}" --out "$out/leakage/corpora"
  compare "$out/leakage/corpora/train.jsonl" "$out/leakage/corpora/test1.jsonl"
}

with_leakage_left_in() {
  local first_stage_updates=$first_stage_updates_left_in
  begin_part "FCGEC, with leakage left in" "${paper_left_in[@]}"
  convert train "${given[train]}" --merge
  compare "$(corpus train)" "${exams[0]:-}"
}

# The report leaves out a part that an earlier run made and this one skips: its inputs may have changed since.
recipe_folder=$out
[[ -n $dry_run ]] || rm -f "$recipe_folder"/leakage-{handled,left-in}/recipe.tsv
for part in "${parts[@]}"; do
  out=$recipe_folder/$part
  if [[ $part == leakage-handled ]]; then with_leakage_handled; else with_leakage_left_in; fi
done
out=$recipe_folder
report
