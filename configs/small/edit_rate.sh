# shellcheck shell=bash disable=SC2034,SC2154
# bart-base for one epoch, on real pairs only.
# shellcheck source=configs/edit_rate_bart.sh
source "$root/configs/edit_rate_bart.sh"
train_options+=(--max-epoch 1)
