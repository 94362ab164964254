# shellcheck shell=bash disable=SC2154,SC2034
# The steps that the recipes share. The settings come from configs/, and `multiref report` reads the layout.

plugin=(--user-dir "$root/fairseq_multiref")
declare -A metrics=() submissions=() corpora=()
sets=() data_bins=()
# A config may set these. With split_sentences, sets go through `multiref correct` in place of fairseq-generate.
split_sentences=0 correct_options=() selection_options=()

# note FIELD...: a row of recipe.tsv, which tells the report what there is.
note() { [[ -n $dry_run ]] || (IFS=$'\t' && echo "$*" >>"$out/recipe.tsv"); }

# begin_part TITLE [SYSTEM:SET:SCORE]...: starts the results in $out, with the paper's scores that compare with them.
begin_part() {
  local figure fields
  sets=() data_bins=() compared=()
  if [[ -z $dry_run ]]; then
    claim_folder
    : >"$out/recipe.tsv"
  fi
  note title "$1"
  for figure in "${@:2}"; do
    IFS=: read -ra fields <<<"$figure"
    note paper "${fields[@]}"
  done
}

corpus() { echo "$out/corpora/$1/corpus.jsonl"; }

# convert NAME FILE... [OPTION...]: makes `corpus NAME`
convert() { step "corpora/$1" multiref convert "${@:2}" -o "$(corpus "$1")"; }

# prepare NAME TRAIN VALID [OPTION...]: the data-bin $out/data/NAME/bin
prepare() {
  data_bins+=("$1")
  trained_on[$1]=$2
  step "data/$1" multiref prepare --train "$2" --valid "$3" --out "$out/data/$1/bin" "${@:4}"
}

# add_set NAME FILE METRIC [LEADERBOARD]: a set that each model decodes. With - for METRIC it has no references.
add_set() {
  sets+=("$1")
  corpora[$1]=$2 metrics[$1]=$3 submissions[$1]=${4:-}
  [[ $3 == - ]] || note set "$1" "$3"
}

# prepare_sets DATA: every set, for the models of that data-bin. It checks the sets for leakage first.
prepare_sets() {
  local set
  check_leakage
  for set in "${sets[@]}"; do
    in_parallel step "sets/$1/$set" multiref prepare --test "${corpora[$set]}" --like "$out/data/$1/bin" \
      --out "$out/sets/$1/$set/bin"
    if ((split_sentences)); then
      step "sources/$set" multiref convert "${corpora[$set]}" --to lines -o "$out/sources/$set/lines"
    fi
  done
  finish_jobs
}

start_is="a checkpoint of any architecture to start from, with its tokenizer"

# start_from CHECKPOINT: later models take its tokenizer, architecture and weights.
# The config's model_options stay only if they name the same architecture.
start_from() {
  local arch=ARCH
  if [[ -z $dry_run ]]; then
    arch=$(python -c '
import sys
from fairseq_multiref.network.checkpoints import model_settings, read_checkpoint
from fairseq_multiref.errors import InputError
try:
    settings = model_settings(read_checkpoint(sys.argv[1]))
except InputError as error:
    sys.exit(f"error: {error}")
print(settings.get("arch") or settings["_name"])
' "$1")
  fi
  tokenizer=(--like "$1")
  [[ " ${model_options[*]} " == *" --arch $arch "* ]] || model_options=(--arch "$arch")
  model_options+=(--finetune-from-model "$1")
}

# train NAME DATA [OPTION...]: an update has $per_update source tokens or sentences, on any number of processes.
train() {
  local data=$out/data/$2/bin resumes=yes before=() start=() after passes
  passes=$(((per_update + processes * per_pass - 1) / (processes * per_pass)))
  after=("${plugin[@]}" "$batch_option" $((per_update / (processes * passes))) --update-freq "$passes")
  if [[ -n $launcher ]]; then
    read -ra before <<<"$launcher --no-python"
    local job_environment=() # the launcher places the processes
  elif ((processes > 1)); then
    before=(torchrun --nproc-per-node "$processes" --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0
      --local-addr 127.0.0.1 --no-python)
  else
    after+=(--distributed-world-size 1)
  fi
  [[ ${tokenizer[0]} != --pretrained ]] || start=(--finetune-from-model "$data/pretrained.pt")
  local also="$batch_option $per_update"
  step "$1" fairseq-train "$data" --save-dir "$out/$1" --log-format json --no-epoch-checkpoints "${start[@]}" \
    "${model_options[@]}" "${train_options[@]}" "${@:3}"
}

# evaluate SYSTEM SEED DATA [candidates]: decodes each set, scores it, and writes its leaderboard file.
evaluate() {
  local model=models/$1/$2 set more
  for set in "${sets[@]}"; do
    more=()
    [[ -z ${4:-} ]] || more=(--candidates "$out/$model/$set/candidates.jsonl" "${candidate_options[@]}")
    if ((split_sentences)); then
      step "$model/$set" multiref correct "$out/$model/train/checkpoint_best.pt" "$out/sources/$set/lines" \
        "${correct_options[@]}"
    else
      decode "$model/$set" "$out/sets/$3/$set/bin" --path "$out/$model/train/checkpoint_best.pt" "${more[@]}"
    fi
    if [[ ${metrics[$set]} != - ]]; then
      step "$model/$set.score" multiref score --preset "${metrics[$set]}" --gold "${corpora[$set]}" \
        --hyp "$out/$model/$set/output"
    fi
    if [[ -n ${submissions[$set]} ]]; then
      step "$model/$set.leaderboard" multiref convert "${corpora[$set]}" --hyp "$out/$model/$set/output" \
        --to "${submissions[$set]}" -o "$out/$model/$set.leaderboard/$set.zip"
    fi
  done
  note model "$1" "$2" "$3"
}

# evaluate_checkpoint SYSTEM CHECKPOINT DATA [candidates]: adds a model that is already trained to the tables.
evaluate_checkpoint() {
  link_checkpoint "models/$1/1/train" "$2"
  note systems "$1"
  evaluate "$1" 1 "${@:3}"
}

link_checkpoint() {
  local also="link to $2"
  step "$1" ln -s "$2" "$out/$1/checkpoint_best.pt"
}

decode() {
  local after=("${plugin[@]}" --distributed-world-size 1)
  step "$1" fairseq-generate "$2" "${decode_options[@]}" "${@:3}"
}

# train_and_evaluate STRATEGY SEED [OPTION...]
train_and_evaluate() {
  local loss=(--criterion label_smoothed_cross_entropy)
  case $1 in
    cat) loss+=(--references concat) ;;
    mld) loss+=(--references closest) ;;
    avg | min) loss=(--criterion "multiref_$1") ;;
    two_stage) loss=(--criterion multiref_two_stage --first-stage-updates "$first_stage_updates") ;;
    *) fail "unknown strategy $1" ;;
  esac
  train "models/$1/$2/train" main "${loss[@]}" --seed "$2" "${@:3}"
  evaluate "$1" "$2" main
}

# compare_strategies TRAIN [OPTION...]: on the data-bin `main`, each strategy with each seed, then the overlap analysis.
compare_strategies() {
  local strategy seed
  prepare_sets main
  note systems "${strategies[@]}"
  note corpus training "${1#"$out/"}"
  for seed in "${seeds[@]}"; do
    for strategy in "${strategies[@]}"; do in_parallel train_and_evaluate "$strategy" "$seed" "${@:2}"; done
  done
  finish_jobs
  if [[ " ${strategies[*]} " == *" two_stage "* ]]; then
    step selections multiref selections "$out/models/two_stage/${seeds[0]}/train/checkpoint_best.pt" "$1" --json \
      --out "$out/selections/picks" "${selection_options[@]}"
  fi
}

# Cheap, and so made afresh each time.
report() {
  if [[ -n $dry_run ]]; then printf 'multiref report %q\n' "$out"; else multiref report "$out"; fi
}
