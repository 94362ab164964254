# shellcheck shell=bash disable=SC2154,SC2034
# Corpora, data-bins, and the dev and test sets that every model decodes.

data_bins=()                  # the names of this part's data-bins
declare -A training_corpus=() # by data-bin
sets=()                       # the names of this part's dev and test sets
declare -A set_corpus=() set_metric=() set_leaderboard=() # by set
declare -A checked_for_leakage=()                         # by "CORPUS SET"

# forget_data: a new part starts without data-bins or sets.
forget_data() {
  data_bins=() sets=() checked_for_leakage=()
}

# corpus NAME: prints the path of the corpus that `convert NAME` makes.
corpus() {
  echo "$out/corpora/$1/corpus.jsonl"
}

# convert NAME FILE... [OPTION...]: makes a corpus with `multiref convert`.
convert() {
  step "corpora/$1" multiref convert "${@:2}" -o "$(corpus "$1")"
}

# prepare NAME TRAIN VALID [OPTION...]: makes the data-bin $out/data/NAME/bin with `multiref prepare`.
prepare() {
  local name=$1 train=$2 valid=$3
  data_bins+=("$name")
  training_corpus[$name]=$train
  step "data/$name" multiref prepare --train "$train" --valid "$valid" --out "$out/data/$name/bin" "${@:4}"
}

# add_set NAME FILE METRIC [LEADERBOARD]: adds a set that each model decodes.
# METRIC is a preset of `multiref score`, or - for a set without references. LEADERBOARD is a format to submit it in.
add_set() {
  local name=$1 metric=$3
  sets+=("$name")
  set_corpus[$name]=$2
  set_metric[$name]=$metric
  set_leaderboard[$name]=${4:-}
  [[ $metric == - ]] || note set "$name" "$metric"
}

# check_leakage: compares each data-bin's training corpus with each set that it has not been compared with yet.
# It prints what it finds, and removes nothing.
check_leakage() {
  local data train set names files step_name
  for data in "${data_bins[@]}"; do
    train=${training_corpus[$data]} names=() files=()
    for set in "${sets[@]}"; do
      if [[ -z ${checked_for_leakage["$train $set"]:-} ]]; then
        checked_for_leakage["$train $set"]=yes
        names+=("$set")
        files+=("${set_corpus[$set]}")
      fi
    done
    ((${#names[@]} > 0)) || continue
    step_name=leakage-checks/$data
    if [[ ${names[0]} != "${sets[0]}" ]]; then
      step_name+=.${names[0]} # a second check, of sets that were added after the first
    fi
    step "$step_name" multiref leakage --report-only --json --train "$train" --frozen "${files[@]}" \
      --out "$out/$step_name/lists"
    note leakage "$step_name" "$data" "${names[@]}"
    [[ -n $dry_run ]] || python -m fairseq_multiref.report.leakage "$out/$step_name" "$data" "${names[@]}"
  done
}

# prepare_sets DATA: checks the sets for leakage, and prepares each for the models that are trained on this data-bin.
prepare_sets() {
  local data=$1 set
  check_leakage
  for set in "${sets[@]}"; do
    in_parallel step "sets/$data/$set" multiref prepare --test "${set_corpus[$set]}" --like "$out/data/$data/bin" \
      --out "$out/sets/$data/$set/bin"
    if [[ $decode_with == correct ]]; then
      step "sources/$set" multiref convert "${set_corpus[$set]}" --to lines -o "$out/sources/$set/lines"
    fi
  done
  finish_jobs
}
