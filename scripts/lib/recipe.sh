# shellcheck shell=bash
# Every recipe starts by reading this.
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
# shellcheck source=scripts/lib/models.sh
source "$root/scripts/lib/models.sh"
# shellcheck source=scripts/lib/folders.sh
source "$root/scripts/lib/folders.sh"
# shellcheck source=scripts/lib/jobs.sh
source "$root/scripts/lib/jobs.sh"
# shellcheck source=scripts/lib/leakage.sh
source "$root/scripts/lib/leakage.sh"
