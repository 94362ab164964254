# shellcheck shell=bash disable=SC2154,SC2034
# The folder of results, $out, and the report on it.

declare -A claimed_folders=()

# claim_folder: makes $out, and takes it for this run. A folder belongs to one recipe, and to one run of it at a time.
# The system frees the lock when the recipe and all its steps have ended, even after a kill.
claim_folder() {
  local descriptor
  [[ -z ${claimed_folders[$out]:-} ]] || return 0
  { mkdir -p "$out" && exec {descriptor}>>"$out/.recipe"; } || fail "can't write in $out; choose another --out"
  python "$root/scripts/lib/lock.py" "$descriptor" ||
    fail "a recipe, or a step that it started, is still running in $out; wait, or choose another --out"
  if [[ ! -s $out/.recipe ]]; then
    echo "$recipe" >&"$descriptor"
  elif [[ $(<"$out/.recipe") != "$recipe" ]]; then
    fail "$out holds the results of the recipe $(<"$out/.recipe"); choose another --out"
  fi
  claimed_folders[$out]=yes
}

# note KIND FIELD...: adds a row to $out/recipe.tsv, which tells the report what was run and how.
note() {
  local IFS=$'\t'
  [[ -n $dry_run ]] || echo "$*" >>"$out/recipe.tsv"
}

# begin_part TITLE [SYSTEM:SET:SCORE]...: starts one comparison in $out. The scores are the paper's, for the report.
begin_part() {
  local paper_score fields
  forget_data
  if [[ -z $dry_run ]]; then
    claim_folder
    : >"$out/recipe.tsv"
  fi
  note title "$1"
  note split_sentences "$split_sentences"
  for paper_score in "${@:2}"; do
    IFS=: read -ra fields <<<"$paper_score"
    note paper "${fields[@]}"
  done
}

# report: writes report.md and report.html. That is cheap, so it is not a step, and is done on every run.
report() {
  if [[ -n $dry_run ]]; then
    printf 'multiref report %q\n' "$out"
  else
    multiref report "$out"
  fi
}
