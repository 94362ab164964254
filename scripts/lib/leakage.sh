# shellcheck shell=bash disable=SC2154
# The check of a part's training corpora against its dev and test sets.

# By data-bin, the corpus that it was made from. By corpus and set, whether they have been compared.
declare -A trained_on=() compared=()

# check_leakage: compares each corpus that `prepare` has seen with each set, once. It removes nothing.
check_leakage() {
  local data set names files name
  for data in "${data_bins[@]}"; do
    names=() files=()
    for set in "${sets[@]}"; do
      if [[ -z ${compared["${trained_on[$data]} $set"]:-} ]]; then
        compared["${trained_on[$data]} $set"]=yes
        names+=("$set") files+=("${corpora[$set]}")
      fi
    done
    ((${#names[@]})) || continue
    name=leakage-checks/$data
    [[ ${names[0]} == "${sets[0]}" ]] || name+=.${names[0]} # sets that were added after the first check
    step "$name" multiref leakage --report-only --json --train "${trained_on[$data]}" --frozen "${files[@]}" \
      --out "$out/$name/lists"
    note leakage "$name" "$data" "${names[@]}"
    [[ -n $dry_run ]] || python -m fairseq_multiref.report.leakage "$out/$name" "$data" "${names[@]}"
  done
}
