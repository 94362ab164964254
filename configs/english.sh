# shellcheck shell=bash disable=SC2034,SC2154
# shellcheck source=configs/bart_base.sh
source "$root/configs/bart_base.sh"

strategies=(cat mld avg min two_stage) # the first is the baseline
seeds=(1 2 3)
first_options=(--criterion multiref_avg --reference-loss sum --lr 1e-4 --warmup-updates 50 --max-epoch 3)

train_options+=(--lr 3e-5 --warmup-updates 5 --max-epoch 3)
# An epoch has about 22 updates. Even the first checkpoint that can be chosen is then half second stage.
first_stage_updates=11
