# @package _global_
# fairseq-hydra-train --config-dir configs/hydra --config-name two_stage \
#   common.user_dir=$PWD/fairseq_multiref task.data=$PWD/DIR checkpoint.finetune_from_model=$PWD/DIR/pretrained.pt
# Paths must be absolute, since hydra changes the working folder.
common:
  user_dir: ???
  log_format: simple
task:
  _name: multiref
  data: ???
  precision: auto
criterion:
  _name: multiref_two_stage
  first_stage_updates: 100
  label_smoothing: 0.1
model:
  _name: bart_base
  dropout: 0.1
distributed_training:
  ddp_backend: legacy_ddp  # goes on after a process runs out of memory
dataset:
  max_tokens: 2048
optimization:
  lr: [3.0e-5]
  clip_norm: 1.0
  max_epoch: 10
optimizer:
  _name: adam
  adam_betas: (0.9, 0.999)
lr_scheduler:
  _name: inverse_sqrt
  warmup_updates: 200
checkpoint:
  no_epoch_checkpoints: true
  patience: 3
