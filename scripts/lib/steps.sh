# shellcheck shell=bash disable=SC2154
# Steps that are run once. Each has a folder under $out, which holds its `output` and its `messages`.

# checksums FOLDER PATH [TEST...]: of the files at PATH, relative to FOLDER, that pass find's tests.
checksums() {
  (cd "$1" && find -L "$2" -type f -not -path '*/.*' "${@:3}" -exec cksum {} + | sort)
}

describe_content() {
  if [[ -f $1 ]]; then cksum <"$1"; else checksums "$1" .; fi
}

# A step's product stands for the run that made it, and for its content if someone has changed it since.
describe_under_out() {
  local maker=$1
  echo "${1#"$out"}"
  while [[ $maker != "$out" && $maker != "$folder" && ! -f $maker/.done ]]; do maker=${maker%/*}; done
  if [[ $maker == "$folder" ]]; then
    return # the running step's own output
  elif [[ $maker != "$out" ]]; then
    cat "$maker/.done"
    { checksums "$maker" ".${1#"$maker"}" -cnewer .done | grep -vxFf "$maker/.checksums"; } 2>/dev/null || true
  elif [[ -e $1 ]]; then
    describe_content "$1"
  fi
}

# What stands for an argument in a stamp. A bare word, such as `jfleg`, is a setting even if a folder has that name.
describe() {
  local word=$1 parts part
  if [[ $word == --*=* ]]; then
    echo "${word%%=*}"
    describe "${word#*=}"
  elif [[ ! -e $word && $word == *,* && -f ${word%%,*} ]]; then
    IFS=, read -ra parts <<<"$word"
    for part in "${parts[@]}"; do describe "$part"; done
  elif [[ $word == "$out"/* ]]; then
    describe_under_out "$word"
  elif [[ $word == *[./]* && (-f $word || -d $word) ]]; then
    describe_content "$word"
  else
    echo "$word"
  fi
}

# A step that runs empties its folder, or moves it aside.
refuse_inputs_in_folder() {
  local input path
  for input in "${!given[@]}"; do
    path=${given[$input]}
    while [[ $path == /?* ]]; do
      [[ ! $path -ef $folder ]] || fail "--$input lies in $folder, which the step $name rewrites; move it elsewhere"
      path=${path%/*}
    done
  done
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
# `job_environment` has NAME=VALUE for the command's share of the machine.
resumes='' before=() after=() also='' job_environment=()
step() {
  local name=$1 folder=$out/$1 stamp word setting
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
  refuse_inputs_in_folder
  clear_folder
  echo "$name: running"
  for setting in "${job_environment[@]}"; do local -x "$setting"; done
  if ! "${before[@]}" "$@" "${after[@]}" >>"$folder/output" 2>>"$folder/messages" </dev/null; then
    tail -n 5 "$folder/messages" >&2
    fail "the step $name failed; see $folder/messages"
  fi
  checksums "$folder" . >"$folder/.checksums"
  echo "$stamp $(date) $RANDOM" >"$folder/.done"
}
