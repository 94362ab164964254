# shellcheck shell=bash disable=SC2154,SC2034
# Training, decoding and scoring. The settings come from configs/, and docs/recipes.md explains each.

# Settings that a config may leave out.
batch_option='' decode_with=generate split_sentences=long
correct_options=() candidate_options=() selection_options=()

plugin=(--user-dir "$root/fairseq_multiref")
start_help="a checkpoint of any architecture to start from, with its tokenizer"

# check_model_settings: runs once the configs are read.
check_model_settings() {
  case $decode_with in
    generate) ;;
    correct) split_sentences=always ;; # as `multiref correct` does
    *) fail "decode_with must be generate or correct, not $decode_with" ;;
  esac
  case $split_sentences in
    long | always | never) ;;
    *) fail "split_sentences must be long, always or never, not $split_sentences" ;;
  esac
  if [[ "${decode_options[*]} ${train_options[*]}" == *--split-sentences* ]]; then
    fail "set split_sentences in the config, in place of the option --split-sentences, so that the report knows it"
  fi
}

# info_field NAME: prints one value from the output of `multiref info`, which is on standard input.
info_field() {
  awk -F '\t' -v name="$1" '$1 == name { print $2 }'
}

# architecture_of CHECKPOINT: prints its --arch.
architecture_of() {
  if [[ -n $dry_run ]]; then
    echo ARCH
  else
    multiref info "$1" | info_field arch
  fi
}

# start_from CHECKPOINT: later models take its tokenizer, architecture and weights.
# The config's model_options stay only if they name the same architecture.
start_from() {
  local checkpoint=$1 arch
  arch=$(architecture_of "$checkpoint")
  tokenizer=(--like "$checkpoint")
  if [[ " ${model_options[*]} " != *" --arch $arch "* ]]; then
    model_options=(--arch "$arch")
  fi
  model_options+=(--finetune-from-model "$checkpoint")
}

# train NAME DATA [OPTION...]: trains a model on the data-bin DATA, in the folder $out/NAME.
# If the config has a batch_option, an update has $per_update source tokens or sentences on any number of processes.
train() {
  local name=$1 data=$out/data/$2/bin options=() passes
  local step_resumes=yes step_prefix=() step_suffix=("${plugin[@]}") step_setting=''

  if [[ -n $batch_option ]]; then
    passes=$(((per_update + processes * per_pass - 1) / (processes * per_pass))) # rounded up
    step_suffix+=("$batch_option" $((per_update / (processes * passes))) --update-freq "$passes")
    step_setting="$batch_option $per_update"
  fi
  if [[ -n $launcher ]]; then
    read -ra step_prefix <<<"$launcher --no-python"
    local job_environment=() # the launcher places the processes
  elif ((processes > 1)); then
    step_prefix=(torchrun --nproc-per-node "$processes" --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0
      --local-addr 127.0.0.1 --no-python)
  else
    step_suffix+=(--distributed-world-size 1)
  fi

  if [[ ${tokenizer[0]} == --pretrained ]]; then
    options+=(--finetune-from-model "$data/pretrained.pt")
  fi
  options+=("${model_options[@]}" "${train_options[@]}" "${@:3}")
  if [[ "${options[*]}" == *--eval-metric* && "${options[*]}" != *--split-sentences* ]]; then
    options+=(--split-sentences "$split_sentences") # validation decodes as the test will
  fi
  step "$name" fairseq-train "$data" --save-dir "$out/$name" --log-format json --no-epoch-checkpoints "${options[@]}"
}

# decode NAME DATA_BIN [OPTION...]: decodes a set of the data-bin, on one device.
decode() {
  local name=$1 data_bin=$2
  local step_suffix=("${plugin[@]}" --distributed-world-size 1)
  step "$name" fairseq-generate "$data_bin" "${decode_options[@]}" --split-sentences "$split_sentences" "${@:3}"
}

# note_checkpoint SYSTEM SEED: writes down the updates behind the decoded checkpoint, and when its loss switched.
# They are kept as a step's output, so that the checkpoint may be deleted.
note_checkpoint() {
  local model=models/$1/$2
  local info=$out/$model/train.info/output
  step "$model/train.info" multiref info "$out/$model/train/checkpoint_best.pt"
  if [[ -z $dry_run ]]; then
    note checkpoint "$1" "$2" "$(info_field updates <"$info")" "$(info_field first_stage_updates <"$info")"
  fi
}

# evaluate SYSTEM SEED DATA [candidates]: decodes each set, scores it, and writes its leaderboard file.
# With `candidates`, a model with edit levels also writes the outputs of all its levels.
evaluate() {
  local system=$1 seed=$2 data=$3 with_candidates=${4:-} set options
  local model=models/$system/$seed
  local checkpoint=$out/$model/train/checkpoint_best.pt
  for set in "${sets[@]}"; do
    if [[ $decode_with == correct ]]; then
      step "$model/$set" multiref correct "$checkpoint" "$out/sources/$set/lines" --markup plain \
        "${correct_options[@]}"
    else
      options=(--path "$checkpoint")
      if [[ -n $with_candidates ]]; then
        options+=(--candidates "$out/$model/$set/candidates.jsonl" "${candidate_options[@]}")
      fi
      decode "$model/$set" "$out/sets/$data/$set/bin" "${options[@]}"
    fi
    if [[ ${set_metric[$set]} != - ]]; then
      step "$model/$set.score" multiref score --preset "${set_metric[$set]}" --gold "${set_corpus[$set]}" \
        --hyp "$out/$model/$set/output"
    fi
    if [[ -n ${set_leaderboard[$set]} ]]; then
      step "$model/$set.leaderboard" multiref convert "${set_corpus[$set]}" --hyp "$out/$model/$set/output" \
        --to "${set_leaderboard[$set]}" -o "$out/$model/$set.leaderboard/$set.zip"
    fi
  done
  note_checkpoint "$system" "$seed"
  note model "$system" "$seed" "$data"
}

# link_checkpoint NAME CHECKPOINT: puts a link to the checkpoint where `train NAME` would have left its best one.
link_checkpoint() {
  local step_setting="link to $2"
  step "$1" ln -s "$2" "$out/$1/checkpoint_best.pt"
}

# evaluate_checkpoint SYSTEM CHECKPOINT DATA [candidates]: adds a model that is already trained to the comparison.
evaluate_checkpoint() {
  local system=$1 checkpoint=$2
  link_checkpoint "models/$system/1/train" "$checkpoint"
  note systems "$system"
  evaluate "$system" 1 "${@:3}"
}

# train_and_evaluate STRATEGY SEED [OPTION...]: on the data-bin `main`.
train_and_evaluate() {
  local strategy=$1 seed=$2 loss
  case $strategy in
    cat) loss=(--criterion label_smoothed_cross_entropy --references concat) ;;
    mld) loss=(--criterion label_smoothed_cross_entropy --references closest) ;;
    avg) loss=(--criterion multiref_avg) ;;
    min) loss=(--criterion multiref_min) ;;
    two_stage) loss=(--criterion multiref_two_stage --first-stage-updates "$first_stage_updates") ;;
    *) fail "unknown strategy $strategy" ;;
  esac
  train "models/$strategy/$seed/train" main "${loss[@]}" --seed "$seed" "${@:3}"
  evaluate "$strategy" "$seed" main
}

# compare_strategies TRAIN [OPTION...]: trains and evaluates each strategy with each seed, on the data-bin `main`.
# TRAIN is that data-bin's corpus. On it, the two-stage model's choices of reference are then compared with MLD's.
compare_strategies() {
  local train=$1 strategy seed
  prepare_sets main
  note systems "${strategies[@]}"
  note corpus training "${train#"$out/"}"
  for seed in "${seeds[@]}"; do
    for strategy in "${strategies[@]}"; do
      in_parallel train_and_evaluate "$strategy" "$seed" "${@:2}"
    done
  done
  finish_jobs
  if [[ " ${strategies[*]} " == *" two_stage "* ]]; then
    step selections multiref selections "$out/models/two_stage/${seeds[0]}/train/checkpoint_best.pt" "$train" --json \
      --out "$out/selections/picks" "${selection_options[@]}"
  fi
}
