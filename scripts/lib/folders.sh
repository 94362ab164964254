# shellcheck shell=bash disable=SC2154
# A folder of results belongs to one recipe, and to one run of it at a time.

declare -A claimed=()

# lock DESCRIPTOR: fails if another process has the lock. The system frees it when the recipe and all its steps have
# ended, even after a kill. macOS has no flock command.
lock() {
  python -c '
import fcntl, sys
try:
    fcntl.flock(int(sys.argv[1]), fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    sys.exit(1)
except OSError as error:
    print(f"warning: the folder cannot be locked ({error.strerror}); run one recipe in it at a time", file=sys.stderr)
' "$1"
}

# Makes $out and takes it for this run.
claim_folder() {
  local descriptor
  [[ -z ${claimed[$out]:-} ]] || return 0
  { mkdir -p "$out" && exec {descriptor}>>"$out/.recipe"; } || fail "can't write in $out; choose another --out"
  lock "$descriptor" || fail "a recipe, or a step that it started, is still running in $out; wait, or choose another --out"
  if [[ ! -s $out/.recipe ]]; then
    echo "$recipe" >&"$descriptor"
  elif [[ $(<"$out/.recipe") != "$recipe" ]]; then
    fail "$out holds the results of the recipe $(<"$out/.recipe"); choose another --out"
  fi
  claimed[$out]=yes
}
