# shellcheck shell=bash disable=SC2154
# Steps that are run once. Each has a folder under $out, which holds its `output` and its `messages`.

# What stands for an argument in a stamp: a file's content, or the run of the step that made it.
describe() {
  local path=$1 parts part
  if [[ $path == "$out"/* ]]; then
    echo "${path#"$out"}"
    while [[ $path != "$out" && $path != "$folder" && ! -f $path/.done ]]; do path=${path%/*}; done
    [[ $path == "$out" || $path == "$folder" ]] || cat "$path/.done"
  elif [[ $path == /* && -f $path ]]; then
    cksum <"$path"
  elif [[ $path == /* && -d $path ]]; then
    (cd "$path" && find -L . -type f -not -path '*/.*' -exec cksum {} + | sort)
  elif [[ $path == /*,/* ]]; then
    IFS=, read -ra parts <<<"$path"
    for part in "${parts[@]}"; do describe "$part"; done
  else
    echo "$path"
  fi
}

# Leaves the folder ready for a run with this stamp. Results of other inputs or settings are moved aside.
clear_folder() {
  local aside
  if [[ -e $folder && $(cat "$folder/.stamp" 2>/dev/null) != "$stamp" ]]; then
    mkdir -p "$out/outdated"
    aside=$(mktemp -d "$out/outdated/${name//\//-}.XXXX")
    mv "$folder" "$aside"
    echo "$name: its inputs or settings have changed; the earlier results are in $aside"
  elif [[ -z $resumes ]]; then
    rm -rf "$folder"
  fi
  mkdir -p "$folder"
  echo "$stamp" >"$folder/.stamp"
}

# step NAME COMMAND...
# A caller may set `resumes`, to keep what an unfinished run left, and `before` and `after`: words around the command
# that depend on the machine, with `also` for the setting that they stand for.
resumes='' before=() after=() also=''
step() {
  local name=$1 folder=$out/$1 stamp word
  shift
  if [[ -n $dry_run ]]; then
    printf 'mkdir -p %q && %s> %q\n' "$folder" "$(printf '%q ' "${before[@]}" "$@" "${after[@]}")" "$folder/output"
    return
  fi
  stamp=$(for word in "$@" "$also"; do describe "$word"; done | cksum)
  if [[ -f $folder/.done && $(<"$folder/.stamp") == "$stamp" ]]; then
    echo "$name: already done"
    return
  fi
  clear_folder
  echo "$name: running"
  if ! "${before[@]}" "$@" "${after[@]}" >>"$folder/output" 2>>"$folder/messages" </dev/null; then
    tail -n 5 "$folder/messages" >&2
    fail "the step $name failed; see $folder/messages"
  fi
  echo "$stamp $(date) $RANDOM" >"$folder/.done"
}

stop_tree() {
  local children child
  children=$(pgrep -P "$1") || true
  kill "$1" 2>/dev/null || true
  for child in $children; do stop_tree "$child"; done
}
stop_jobs() { for job in $(jobs -p); do stop_tree "$job"; done; }

# in_parallel COMMAND...: runs it beside up to --jobs others. finish_jobs waits for them all.
running=()
in_parallel() {
  if ((jobs == 1)) || [[ -n $dry_run ]]; then
    "$@"
    return
  fi
  trap stop_jobs EXIT
  finish_jobs $((jobs - 1))
  "$@" &
  running+=($!)
}
finish_jobs() {
  local at
  while ((${#running[@]} > ${1:-0})); do
    sleep 0.1 # `wait -n` overlooks a job that ended before it was called
    for at in "${!running[@]}"; do
      if ! kill -0 "${running[at]}" 2>/dev/null; then
        wait "${running[at]}" || exit 1
        unset "running[at]"
      fi
    done
  done
}
