# shellcheck shell=bash disable=SC2034
# For fcgec.sh --config, with the base model of chinese.sh as --start: a short run for a CPU, on a part of FCGEC's dev set.

parts=(leakage-handled) seeds=(1) test_has_references=1
per_update=800 per_pass=800 first_stage_updates=30
model_options=(--arch anchored_bert --freeze-layers 8)
train_options+=(
  --lr 1e-4 --warmup-updates 5 --max-update 60 --label-smoothing 0 --dropout 0.1
  --no-last-checkpoints --no-save-optimizer-state
)
decode_options=(--search guided --beam 12 --precision auto --max-tokens 2000)
selection_options=(--limit 200 --precision auto)
