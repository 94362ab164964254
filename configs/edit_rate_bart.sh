# shellcheck shell=bash disable=SC2034,SC2154
# For edit_rate.sh --config: bart-base in place of the paper's model, on real pairs only.
# shellcheck source=configs/bart_base.sh
source "$root/configs/bart_base.sh"

synthetic_pairs=0
cleaning=(--merge --max-length 80) # unchanged pairs stay, which scored higher on CoNLL-13
train_options+=(--criterion multiref_avg --reference-loss sum)
paper=()
