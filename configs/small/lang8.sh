# shellcheck shell=bash disable=SC2154
# shellcheck source=configs/small/characters.sh
source "$root/configs/small/characters.sh"
