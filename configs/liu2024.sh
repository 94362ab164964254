# shellcheck shell=bash disable=SC2034
# What both experiments of Liu et al. 2024 share.

strategies=(cat mld avg min two_stage) # the first is the baseline
seeds=(1 2 3)

# An update has 16,384 source tokens. A pass on one GPU has at most per_pass: five passes on two GPUs, as in the paper.
batch_option=--max-tokens per_update=16384 per_pass=1640

model_options=(--arch bart_large --attention-dropout 0.1 --activation-dropout 0.1)
# The paper's dropout is 0.01, and its code's 0.1. This follows the paper.
# nll_loss is unsmoothed, as in the paper. Under the minimum loss it is that of the chosen references.
train_options=(
  --count-source-tokens --max-tokens-valid 4096 --precision auto
  --optimizer adam --adam-betas '(0.9, 0.999)' --adam-eps 1e-8 --weight-decay 0 --clip-norm 1.0
  --lr 3e-5 --lr-scheduler linear_over_epochs --max-epoch 60
  --label-smoothing 0.1 --dropout 0.01
  --best-checkpoint-metric nll_loss
)
decode_options=(--beam 12 --max-tokens 2048)
split_sentences=never # the authors' code decodes each record whole
