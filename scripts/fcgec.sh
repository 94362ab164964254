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
input start "$start_is, in place of the pretrained BART" optional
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

# The exam sets give up their cognates to training. The first is scored.
exams=()
for name in nasgec nacgec; do
  [[ -z ${given[$name]:-} ]] || exams+=("${given[$name]}")
done

# compare TRAIN EXAM
compare() {
  prepare main "$1" "${given[dev]}" "${tokenizer[@]}"
  add_set fcgec-dev "${given[dev]}" liu2024
  if [[ -n ${given[test]:-} ]]; then
    if ((test_has_references)); then
      add_set fcgec-test "${given[test]}" fcgec # as the leaderboard scores it
    else
      add_set fcgec-test "${given[test]}" - fcgec
    fi
  fi
  if [[ -n ${given[nasgec]:-} ]]; then
    add_set nasgec-exam "$2" nasgec
  elif [[ -n ${given[nacgec]:-} ]]; then
    add_set nacgec "$2" nacgec
  fi
  compare_strategies "$1"
  [[ -z ${given[start]:-} ]] || evaluate_checkpoint start "${given[start]}" main
}

with_leakage_handled() {
  begin_part "FCGEC, with leakage handled" "${paper_handled[@]}"
  step leakage multiref leakage --whole-records --train "${given[train]}" ${exams:+--move "${exams[@]}"} \
    --frozen "${given[dev]}" ${given[test]:+"${given[test]}"} --out "$out/leakage/corpora"
  compare "$out/leakage/corpora/train.jsonl" "$out/leakage/corpora/test1.jsonl"
}

with_leakage_left_in() {
  local first_stage_updates=$first_stage_updates_left_in
  begin_part "FCGEC, with leakage left in" "${paper_left_in[@]}"
  convert train "${given[train]}" --merge
  compare "$(corpus train)" "${exams[0]:-}"
}

# The report leaves out a part that an earlier run made and this one skips: its inputs may have changed since.
whole=$out
[[ -n $dry_run ]] || rm -f "$whole"/leakage-{handled,left-in}/recipe.tsv
for part in "${parts[@]}"; do
  out=$whole/$part
  if [[ $part == leakage-handled ]]; then with_leakage_handled; else with_leakage_left_in; fi
done
out=$whole
report
