# shellcheck shell=bash
# Every recipe starts by reading this file, which reads the rest of the library:
#
#   options.sh   the command line, the inputs and the configs
#   steps.sh     `step`, which runs a command once and redoes it when its inputs change
#   jobs.sh      several steps at once, each on its share of the machine
#   results.sh   the folder of results, what is written down for the report, and the report
#   data.sh      corpora, data-bins, test sets and the check for leakage
#   models.sh    training, decoding and scoring
set -euo pipefail
if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] < 404)); then
  echo "error: the recipes need bash 4.4 or later" >&2
  exit 1
fi
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=scripts/lib/options.sh
source "$root/scripts/lib/options.sh"
# shellcheck source=scripts/lib/steps.sh
source "$root/scripts/lib/steps.sh"
# shellcheck source=scripts/lib/jobs.sh
source "$root/scripts/lib/jobs.sh"
# shellcheck source=scripts/lib/results.sh
source "$root/scripts/lib/results.sh"
# shellcheck source=scripts/lib/data.sh
source "$root/scripts/lib/data.sh"
# shellcheck source=scripts/lib/models.sh
source "$root/scripts/lib/models.sh"
