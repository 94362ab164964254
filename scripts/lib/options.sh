# shellcheck shell=bash disable=SC2154
# What every recipe takes on its command line, and the check of its inputs.

fail() { echo "error: $1" >&2; exit 1; }
absolute() { [[ $1 == /* ]] && echo "$1" || echo "$PWD/$1"; }

declare -A given=() obtained=() optional=()
inputs=()

# input NAME WHERE [optional]: the option --NAME, whose path becomes ${given[NAME]}.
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
  --processes N    for each training run; default: one for each visible GPU
  --launcher TEXT  what starts those processes on several nodes, such as 'srun torchrun ...'
  --jobs N         train this many models at once
END
}

check_inputs() {
  local name faults=''
  for name in "${inputs[@]}"; do
    if [[ -z ${given[$name]:-} && -n ${optional[$name]} ]]; then continue; fi
    if [[ -n $dry_run ]]; then
      given[$name]=${given[$name]:-${name^^}}
    elif [[ ! -r ${given[$name]:-} ]]; then
      faults+=$'\n'"  --$name ${given[$name]:-is missing}${given[$name]:+ cannot be read}: ${obtained[$name]}"
    fi
  done
  [[ -z $faults ]] || fail "the recipe lacks its inputs:$faults"
}

count_gpus() { python -c 'import torch; print(max(1, torch.cuda.device_count()))'; }

# start_recipe NAME ARGUMENTS...: reads configs/NAME.sh and the arguments, and sets up.
start_recipe() {
  local recipe=$1 file configs=()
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
  [[ -n $processes ]] || processes=$(count_gpus)
}
