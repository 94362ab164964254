# shellcheck shell=bash disable=SC2154
# A step is a command that is run once, and again only when its inputs or settings change. Its folder under $out holds:
#
#   output, messages   the command's standard output and error
#   .stamp             a checksum of the command's words, and of the files that they name
#   .done              written when it succeeds, and different for each run
#   .checksums         of the files that it left

# checksums FOLDER PATH [TEST...]: of the files at PATH, relative to FOLDER, that pass these tests of `find`.
checksums() {
  (cd "$1" && find -L "$2" -type f -not -path '*/.*' "${@:3}" -exec cksum {} + | sort)
}

# describe_content PATH: a file's checksum, or those of a folder's files.
describe_content() {
  if [[ -f $1 ]]; then
    cksum <"$1"
  else
    checksums "$1" .
  fi
}

# describe_under_out PATH STEP_FOLDER: describes a path under $out, for the stamp of the step in STEP_FOLDER.
# Another step's product is described by the run that made it, which saves reading large checkpoints, and by its
# content only if someone has changed it since.
describe_under_out() {
  local path=$1 step_folder=$2 maker=$1
  echo "${path#"$out"}"
  while [[ $maker != "$out" && $maker != "$step_folder" && ! -f $maker/.done ]]; do
    maker=${maker%/*}
  done
  if [[ $maker == "$step_folder" ]]; then
    return # the step's own output
  elif [[ $maker != "$out" ]]; then
    cat "$maker/.done"
    { checksums "$maker" ".${path#"$maker"}" -cnewer .done | grep -vxFf "$maker/.checksums"; } 2>/dev/null || true
  elif [[ -e $path ]]; then
    describe_content "$path" # a file that the user put there
  fi
}

# describe WORD STEP_FOLDER: prints what stands for one word of a command in its stamp.
# A word without a dot or a slash, such as `jfleg`, is a setting even if a folder has that name.
describe() {
  local word=$1 step_folder=$2 files file
  if [[ $word == --*=* ]]; then
    echo "${word%%=*}"
    describe "${word#*=}" "$step_folder"
  elif [[ ! -e $word && $word == *,* && -f ${word%%,*} ]]; then # aligned files, as SOURCE,REF0,...
    IFS=, read -ra files <<<"$word"
    for file in "${files[@]}"; do
      describe "$file" "$step_folder"
    done
  elif [[ $word == "$out"/* ]]; then
    describe_under_out "$word" "$step_folder"
  elif [[ $word == *[./]* && (-f $word || -d $word) ]]; then
    describe_content "$word"
  else
    echo "$word"
  fi
}

# refuse_inputs_in NAME: a step that runs empties its folder or moves it aside, so no input may lie there.
refuse_inputs_in() {
  local name=$1 folder=$out/$1 input path
  for input in "${!given[@]}"; do
    path=${given[$input]}
    while [[ $path == /?* ]]; do
      [[ ! $path -ef $folder ]] || fail "--$input lies in $folder, which the step $name rewrites; move it elsewhere"
      path=${path%/*}
    done
  done
}

# move_aside NAME: moves the folder $out/NAME into $out/outdated.
move_aside() {
  local name=$1 aside
  mkdir -p "$out/outdated"
  aside=$(mktemp -d "$out/outdated/${name//\//-}.XXXX")
  mv "$out/$name" "$aside"
  echo "$name: its inputs or settings have changed; the earlier results are in $aside"
}

# clear_folder NAME STAMP: leaves the step's folder ready for a run with this stamp.
clear_folder() {
  local name=$1 folder=$out/$1 stamp=$2
  if [[ -e $folder && $(cat "$folder/.stamp" 2>/dev/null) != "$stamp" ]]; then
    move_aside "$name"
  elif [[ -z $step_resumes ]]; then
    rm -rf "$folder"
  fi
  mkdir -p "$folder"
  echo "$stamp" >"$folder/.stamp"
}

# run_logged FOLDER COMMAND...: runs it on this job's share of the machine, and adds what it prints to the step's files.
run_logged() {
  local folder=$1 variable
  shift
  for variable in "${job_environment[@]}"; do
    local -x "$variable"
  done
  if [[ -n $step_progress ]]; then
    "$@" 2>>"$folder/messages" </dev/null | tee -a "$folder/output" | "$step_progress"
  else
    "$@" >>"$folder/output" 2>>"$folder/messages" </dev/null
  fi
}

# A caller of `step` may set these, as its local variables.
step_resumes=''               # if not empty, what an unfinished run left in the folder is kept
step_prefix=() step_suffix=() # words around the command that depend on the machine, and so are not in the stamp
step_setting=''               # a setting that those words stand for, which is in the stamp
step_progress=''              # a command that reads the output as it comes, to show the user some of it

# step NAME COMMAND...: runs the command, unless it has already succeeded with the same inputs and settings.
step() {
  local name=$1 folder=$out/$1 stamp word
  shift
  local whole_command=("${step_prefix[@]}" "$@" "${step_suffix[@]}")
  if [[ -n $dry_run ]]; then
    printf 'mkdir -p %q && %s> %q\n' "$folder" "$(printf '%q ' "${whole_command[@]}")" "$folder/output"
    return
  fi
  stamp=$(for word in "$@" "$step_setting"; do describe "$word" "$folder"; done | cksum)
  if [[ -f $folder/.done && $(<"$folder/.stamp") == "$stamp" ]]; then
    echo "$name: already done"
    return
  fi
  refuse_inputs_in "$name"
  clear_folder "$name" "$stamp"
  echo "$name: running"
  if ! run_logged "$folder" "${whole_command[@]}"; then
    tail -n 5 "$folder/messages" >&2
    fail "the step $name failed; see $folder/messages"
  fi
  checksums "$folder" . >"$folder/.checksums"
  echo "$stamp $(date) $RANDOM" >"$folder/.done"
}
