# shellcheck shell=bash disable=SC2154,SC2034
# What every recipe takes on its command line, and the check of its inputs.

fail() { echo "error: $1" >&2; exit 1; }
absolute() { [[ $1 == /* ]] && echo "$1" || echo "$PWD/$1"; }

declare -A given=() obtained=() optional=()
inputs=()

# input NAME WHERE [optional | usual]: the option --NAME, whose path becomes ${given[NAME]}.
# A usual input is optional too, but a dry run that is given no input shows the recipe with it.
input() {
  inputs+=("$1")
  obtained[$1]=$2 optional[$1]=${3:-}
}

usage() {
  local name
  echo "usage: ${0##*/} INPUTS [OPTIONS]"$'\n\n'"inputs:"
  for name in "${inputs[@]}"; do printf '  --%-14s %s\n' "$name" "${optional[$name]:+(optional) }${obtained[$name]}"; done
  cat <<'END'

options:
  --out DIR        default: runs/RECIPE in the checkout
  --dry-run        print the commands; needs no corpus
  --small          settings that run on a CPU
  --config FILE    bash that overrides the settings in configs/; may be repeated
  --processes N    for each training run; default: one for each GPU that the run has
  --launcher TEXT  what starts those processes on several nodes, such as 'srun torchrun ...'
  --jobs N         train this many models at once, each on its share of the GPUs or cores
END
}

check_inputs() {
  local name path faults='' count=${#given[@]}
  for name in "${inputs[@]}"; do
    path=${given[$name]:-}
    if [[ -n $dry_run ]]; then
      if [[ -z ${optional[$name]} || (${optional[$name]} == usual && $count == 0) ]]; then
        given[$name]=${path:-${name^^}}
      fi
    elif [[ -z $path ]]; then
      [[ -n ${optional[$name]} ]] || faults+=$'\n'"  --$name is missing: ${obtained[$name]}"
    elif [[ ! -r $path ]]; then
      faults+=$'\n'"  --$name $path cannot be read: ${obtained[$name]}"
    elif [[ ! -f $path && ! -d $path ]]; then
      faults+=$'\n'"  --$name $path is a pipe or a device, which can be read only once: save it as a file"
    fi
  done
  [[ -z $faults ]] || fail "the recipe lacks its inputs:$faults"
}

# start_recipe NAME ARGUMENTS...: reads configs/NAME.sh and the arguments, and sets up.
start_recipe() {
  local file configs=()
  recipe=$1
  shift
  out=$root/runs/$recipe dry_run='' processes='' launcher='' jobs=1
  while (($#)); do
    case $1 in
      --dry-run) dry_run=yes; shift; continue ;;
      --small) configs+=("$root/configs/small/$recipe.sh"); shift; continue ;;
      -h | --help) usage; exit ;;
      --out | --config | --processes | --launcher | --jobs) ;;
      --?*) [[ -v obtained[${1#--}] ]] || fail "unknown option $1; see --help" ;;
      *) fail "unexpected $1; see --help" ;;
    esac
    [[ -n ${2:-} ]] || fail "$1 needs a value"
    case $1 in
      --out) out=$(absolute "${2%/}") ;;
      --config) configs+=("$(absolute "$2")") ;;
      --processes | --launcher | --jobs) printf -v "${1#--}" %s "$2" ;;
      *) given[${1#--}]=$(absolute "$2") ;;
    esac
    shift 2
  done
  [[ ${processes:-1} =~ ^[1-9][0-9]*$ && $jobs =~ ^[1-9][0-9]*$ ]] || fail "--processes and --jobs take a number from 1"
  [[ -z $launcher || -n $processes ]] || fail "--launcher needs --processes, their number on all nodes together"
  [[ $out != *:* ]] || fail "fairseq splits paths at colons; choose another --out"
  for file in "$root/configs/$recipe.sh" "${configs[@]}"; do
    [[ -r $file ]] || fail "$file: no such config"
    # shellcheck source=/dev/null
    source "$file"
  done
  check_inputs
  if [[ -n $dry_run ]]; then
    : "${processes:=1}"
    return
  fi
  if ! command -v multiref >/dev/null; then
    bash "$root/scripts/setup.sh"
    PATH=$root/.venv/bin:$PATH
  fi
  # shellcheck disable=SC2329 # the other files call it
  if ! command -v python >/dev/null; then python() { python3 "$@"; }; fi
  claim_folder
  processes_asked=$processes
  if [[ -z $processes ]] || ((jobs > 1)); then find_devices; fi
  : "${processes:=$((${#gpus[@]} > 0 ? ${#gpus[@]} : 1))}"
}
