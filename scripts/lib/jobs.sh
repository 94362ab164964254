# shellcheck shell=bash disable=SC2154,SC2034
# Running several steps at once, each on its share of the machine.

gpus=() threads=1 processes=1 processes_asked='' launcher='' # until start_recipe sets them

# Sets `gpus` to the ids of the visible GPUs, and `threads` to the number that torch would take.
find_devices() {
  local found count id
  found=$(python -c 'import torch; print(torch.cuda.device_count(), torch.get_num_threads())') ||
    fail "the python on PATH can't import torch; activate the environment that has multiref"
  read -r count threads <<<"$found"
  if [[ -n ${CUDA_VISIBLE_DEVICES:-} ]]; then
    IFS=', ' read -ra gpus <<<"$CUDA_VISIBLE_DEVICES"
    gpus=("${gpus[@]:0:count}") # CUDA ignores an invalid id and all after it
  else
    for ((id = 0; id < count; id++)); do gpus+=("$id"); done
  fi
}

# take_share SLOT: sets `processes` and `job_environment` for the job in this slot, from 0 to --jobs less one.
# GPUs are shared only when the jobs need more than there are.
take_share() {
  local own=() at
  if [[ -z $processes_asked ]]; then
    processes=$((${#gpus[@]} > jobs ? ${#gpus[@]} / jobs : 1))
  fi
  for ((at = 0; at < processes && at < ${#gpus[@]}; at++)); do
    own+=("${gpus[($1 * processes + at) % ${#gpus[@]}]}")
  done
  if [[ -n $launcher ]] && ((${#gpus[@]})); then
    own=("${gpus[$1 % ${#gpus[@]}]}") # for decoding; the launcher places the training processes
  fi
  if ((${#own[@]})); then
    job_environment+=("CUDA_VISIBLE_DEVICES=$(IFS=, && echo "${own[*]}")")
  fi
  if [[ -z ${OMP_NUM_THREADS:-} ]]; then
    job_environment+=("OMP_NUM_THREADS=$((threads > jobs * processes ? threads / (jobs * processes) : 1))")
  fi
}

stop_tree() {
  local children child
  children=$(pgrep -P "$1") || true
  kill "$1" 2>/dev/null || true
  for child in $children; do stop_tree "$child"; done
}
stop_jobs() { for job in $(jobs -p); do stop_tree "$job"; done; }

# in_parallel COMMAND...: runs it as one of up to --jobs at once. finish_jobs waits for them all.
running=() # process ids, by slot
in_parallel() {
  local slot=0
  if ((jobs == 1)) || [[ -n $dry_run ]]; then
    "$@"
    return
  fi
  trap stop_jobs EXIT
  finish_jobs $((jobs - 1))
  while [[ -n ${running[slot]:-} ]]; do slot=$((slot + 1)); done
  {
    take_share "$slot"
    "$@"
  } &
  running[slot]=$!
}

# finish_jobs [COUNT]: waits until at most COUNT jobs are running.
finish_jobs() {
  local slot
  while ((${#running[@]} > ${1:-0})); do
    sleep 0.1 # `wait -n` overlooks a job that ended before it was called
    for slot in "${!running[@]}"; do
      if ! kill -0 "${running[slot]}" 2>/dev/null; then
        wait "${running[slot]}" || exit 1
        unset "running[slot]"
      fi
    done
  done
}
