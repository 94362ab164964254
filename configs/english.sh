# shellcheck shell=bash disable=SC2034,SC2154
# shellcheck source=configs/bart_base.sh
source "$root/configs/bart_base.sh"

strategies=(cat mld avg min two_stage) # the first is the baseline
seeds=(1 2 3)
# For the first model, on W&I.
first_options=(--criterion multiref_avg --reference-loss sum --lr 1e-4 --warmup-updates 50 --max-epoch 3)

# For each strategy's further tuning.
train_options+=(--lr 3e-5 --warmup-updates 5 --max-epoch 3)
# Half of an epoch's 22 or so updates, so that even the first epoch's checkpoint has had both stages.
first_stage_updates=11
