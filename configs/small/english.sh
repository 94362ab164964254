# shellcheck shell=bash disable=SC2034
# One seed, after one epoch on the first corpus.
seeds=(1)
first_options+=(--max-epoch 1)
