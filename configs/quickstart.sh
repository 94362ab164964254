# shellcheck shell=bash disable=SC2034
# The quick start: a few minutes of tuning on two CPU cores.

train_options=(
  --criterion multiref_two_stage --first-stage-updates 60 --label-smoothing 0.1
  --optimizer adam --adam-betas '(0.9, 0.999)' --clip-norm 1.0
  --lr 1e-4 --lr-scheduler inverse_sqrt --warmup-updates 15
  --dropout 0.1 --max-tokens 600 --max-epoch 3 --precision auto
  --log-format simple --log-interval 10
)
# These override train_options for a BERT-like encoder. Its new decoder needs more updates, and each is cheaper.
encoder_options=(
  --first-stage-updates 220 --label-smoothing 0 --freeze-layers 6 --count-source-tokens --max-tokens 500
  --max-tokens-valid 2000 --lr-scheduler linear_over_epochs --warmup-updates 20 --log-interval 20
)
decode_options=(--search guided --precision auto)
split_sentences=long
