# shellcheck shell=bash disable=SC2154,SC2034
# What every recipe takes on its command line, and the check of its inputs.

# The options' defaults. `processes` is the number for each training run, whether or not the user asked for one.
dry_run='' launcher='' jobs=1 processes_asked='' processes=1
extra_configs=()

inputs=()                              # the names of the recipe's inputs
declare -A input_help=() input_kind=() # by name
declare -A given=()                    # by name, the paths that the user gave

fail() {
  echo "error: $1" >&2
  exit 1
}

absolute() {
  if [[ $1 == /* ]]; then echo "$1"; else echo "$PWD/$1"; fi
}

# input NAME HELP [optional | usual]: declares the option --NAME, whose path becomes ${given[NAME]}.
# A usual input is optional too, but a dry run that is given no input at all shows the recipe with it.
input() {
  inputs+=("$1")
  input_help[$1]=$2
  input_kind[$1]=${3:-required}
}

usage() {
  local name help
  printf 'usage: %s INPUTS [OPTIONS]\n\ninputs:\n' "${0##*/}"
  for name in "${inputs[@]}"; do
    help=${input_help[$name]}
    [[ ${input_kind[$name]} == required ]] || help="(optional) $help"
    printf '  --%-14s %s\n' "$name" "$help"
  done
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

# set_option OPTION VALUE
set_option() {
  local option=$1 value=$2
  case $option in
    --out) out=$(absolute "${value%/}") ;;
    --config) extra_configs+=("$(absolute "$value")") ;;
    --processes) processes_asked=$value ;;
    --launcher) launcher=$value ;;
    --jobs) jobs=$value ;;
    --?*)
      [[ -v input_help[${option#--}] ]] || fail "unknown option $option; see --help"
      given[${option#--}]=$(absolute "$value")
      ;;
    *) fail "unexpected $option; see --help" ;;
  esac
  [[ -n $value ]] || fail "$option needs a value"
}

# read_arguments ARGUMENT...
read_arguments() {
  while (($# > 0)); do
    case $1 in
      -h | --help) usage; exit ;;
      --dry-run) dry_run=yes ;;
      --small) extra_configs+=("$root/configs/small/$recipe.sh") ;;
      *) set_option "$1" "${2:-}"; shift ;;
    esac
    shift
  done
  [[ ${processes_asked:-1} =~ ^[1-9][0-9]*$ && $jobs =~ ^[1-9][0-9]*$ ]] ||
    fail "--processes and --jobs take a number from 1"
  if [[ -n $launcher && -z $processes_asked ]]; then
    fail "--launcher needs --processes, their number on all nodes together"
  fi
}

# read_configs: reads configs/RECIPE.sh, and then those that the user named.
read_configs() {
  local file
  for file in "$root/configs/$recipe.sh" "${extra_configs[@]}"; do
    [[ -r $file ]] || fail "$file: no such config"
    # shellcheck source=/dev/null
    source "$file"
  done
  check_model_settings
}

# fill_in_placeholders: in a dry run, an input that was not given appears as its name in capitals.
fill_in_placeholders() {
  local name count_given=${#given[@]}
  for name in "${inputs[@]}"; do
    if [[ ${input_kind[$name]} == required || (${input_kind[$name]} == usual && $count_given == 0) ]]; then
      given[$name]=${given[$name]:-${name^^}}
    fi
  done
}

# check_inputs: names all missing and unreadable inputs at once.
check_inputs() {
  local name path faults=''
  for name in "${inputs[@]}"; do
    path=${given[$name]:-}
    if [[ -z $path ]]; then
      [[ ${input_kind[$name]} != required ]] || faults+=$'\n'"  --$name is missing: ${input_help[$name]}"
    elif [[ ! -r $path ]]; then
      faults+=$'\n'"  --$name $path cannot be read: ${input_help[$name]}"
    elif [[ ! -f $path && ! -d $path ]]; then
      faults+=$'\n'"  --$name $path is a pipe or a device, which can be read only once: save it as a file"
    fi
  done
  [[ -z $faults ]] || fail "the recipe lacks its inputs:$faults"
}

# use_own_environment: builds .venv or brings it up to date, and takes the commands from there.
use_own_environment() {
  bash "$root/scripts/setup.sh"
  PATH=$root/.venv/bin:$PATH
}

# set_up: finds the commands, building .venv if `multiref` is not on the PATH, and takes the folder $out.
set_up() {
  [[ $out != *:* ]] || fail "fairseq splits paths at colons; choose another --out"
  command -v multiref >/dev/null || use_own_environment
  if ! command -v python >/dev/null; then
    # shellcheck disable=SC2329 # the other files call it
    python() { python3 "$@"; }
  fi
  claim_folder
}

# start_recipe NAME ARGUMENT...: reads the command line and the configs, checks the inputs, and sets up.
start_recipe() {
  recipe=$1
  out=$root/runs/$recipe
  read_arguments "${@:2}"
  read_configs
  if [[ -n $dry_run ]]; then
    fill_in_placeholders
  else
    check_inputs
    set_up
    if [[ -z $processes_asked ]] || ((jobs > 1)); then
      find_devices
    fi
  fi
  processes=${processes_asked:-$(at_least_one ${#gpus[@]})}
}
