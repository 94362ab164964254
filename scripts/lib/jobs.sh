# shellcheck shell=bash disable=SC2154,SC2034
# Running several steps at once, each on its share of the machine. A job runs in one of --jobs slots, numbered from 0.

gpus=()            # the ids of the visible GPUs
threads=1          # the number of CPU threads that torch would take
job_environment=() # NAME=VALUE, for the current job's share of these
running_jobs=()    # process ids, by slot

# find_devices: sets `gpus` and `threads`. Only torch knows which GPUs it can use.
find_devices() {
  local found count id
  found=$(python -c 'import torch; print(torch.cuda.device_count(), torch.get_num_threads())') ||
    fail "the python on PATH can't import torch; activate the environment that has multiref"
  read -r count threads <<<"$found"
  if [[ -n ${CUDA_VISIBLE_DEVICES:-} ]]; then
    IFS=', ' read -ra gpus <<<"$CUDA_VISIBLE_DEVICES"
    gpus=("${gpus[@]:0:count}") # CUDA ignores an invalid id and all after it
  else
    for ((id = 0; id < count; id++)); do
      gpus+=("$id")
    done
  fi
}

# at_least_one NUMBER
at_least_one() {
  echo $(($1 > 1 ? $1 : 1))
}

# take_share SLOT: sets `processes` and `job_environment` for the job in this slot.
# Jobs share GPUs only when they need more than there are.
take_share() {
  local slot=$1 gpu_count=${#gpus[@]} own_gpus=() process
  if [[ -z $processes_asked ]]; then
    processes=$(at_least_one $((gpu_count / jobs)))
  fi
  if ((gpu_count > 0)); then
    if [[ -n $launcher ]]; then
      own_gpus=("${gpus[slot % gpu_count]}") # for decoding; the launcher places the training processes
    else
      for ((process = 0; process < processes && process < gpu_count; process++)); do
        own_gpus+=("${gpus[(slot * processes + process) % gpu_count]}")
      done
    fi
    job_environment+=("CUDA_VISIBLE_DEVICES=$(IFS=, && echo "${own_gpus[*]}")")
  fi
  if [[ -z ${OMP_NUM_THREADS:-} ]]; then
    job_environment+=("OMP_NUM_THREADS=$(at_least_one $((threads / (jobs * processes))))")
  fi
}

# stop_process_tree PID: stops the process and all that it has started.
stop_process_tree() {
  local children child
  children=$(pgrep -P "$1") || true
  kill "$1" 2>/dev/null || true
  for child in $children; do
    stop_process_tree "$child"
  done
}

stop_jobs() {
  local job
  for job in $(jobs -p); do
    stop_process_tree "$job"
  done
}

# in_parallel COMMAND...: starts it as soon as a slot is free. With --jobs 1, it simply runs the command.
in_parallel() {
  local slot=0
  if ((jobs == 1)) || [[ -n $dry_run ]]; then
    "$@"
    return
  fi
  trap stop_jobs EXIT
  finish_jobs $((jobs - 1))
  while [[ -n ${running_jobs[slot]:-} ]]; do
    slot=$((slot + 1))
  done
  {
    take_share "$slot"
    "$@"
  } &
  running_jobs[slot]=$!
}

# finish_jobs [COUNT]: waits until at most COUNT jobs are running, by default none. A failed job ends the recipe.
finish_jobs() {
  local slot
  while ((${#running_jobs[@]} > ${1:-0})); do
    sleep 0.1 # `wait -n` overlooks a job that ended before it was called
    for slot in "${!running_jobs[@]}"; do
      if ! kill -0 "${running_jobs[slot]}" 2>/dev/null; then
        wait "${running_jobs[slot]}" || exit 1
        unset "running_jobs[slot]"
      fi
    done
  done
}
