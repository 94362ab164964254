# shellcheck shell=bash disable=SC2034
# Tuning the English bart-base.

jfleg_dev_trained=500 # sentences at the start of JFLEG dev that are trained on, and so not validated on
batch_option=--max-tokens per_update=3000 per_pass=3000
tokenizer=(--pretrained facebook/bart-base)
model_options=(--arch bart_base)
train_options=(
  --count-source-tokens --max-tokens-valid 4096 --precision auto
  --optimizer adam --adam-betas '(0.9, 0.98)' --weight-decay 0.01 --clip-norm 1.0
  --lr 1e-4 --lr-scheduler linear_over_epochs --warmup-updates 50 --max-epoch 3
  --label-smoothing 0.1 --dropout 0.1 --best-checkpoint-metric nll_loss
)
decode_options=(--search guided --beam 12 --precision auto --max-tokens 4000)
split_sentences=never # a line of the benchmarks is a sentence, and is decoded whole
