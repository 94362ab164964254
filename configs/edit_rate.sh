# shellcheck shell=bash disable=SC2034
# Hotate et al. 2019, with the convolutional model of Chollampatt and Ng 2018.

seeds=(1)
levels=5
jfleg_dev_trained=0 # sentences at the start of JFLEG dev that are trained on, and so not validated on
cleaning=(--merge --changed-only --max-length 80)
synthetic_pairs=400000
noise_options=(--beta 8 --seed 1)
lm_order=5

# 32 sentences on each of 3 GPUs
batch_option=--batch-size per_update=96 per_pass=32

tokenizer=(--sentencepiece 30000)
model_options=(
  --arch fconv --encoder-embed-dim 500 --decoder-embed-dim 500 --decoder-out-embed-dim 500
  --encoder-layers '[(1024, 3)] * 7' --decoder-layers '[(1024, 3)] * 7'
)
train_options=(
  --criterion cross_entropy --dropout 0.2 --optimizer nag --momentum 0.99 --clip-norm 0.1
  --lr 0.25 --lr-scheduler reduce_lr_on_plateau --lr-shrink 0.1 --stop-min-lr 1e-4 --batch-size-valid 32
)
decode_options=(--beam 12 --batch-size 32)
split_sentences=never # a line of the benchmarks is a sentence, and is decoded whole

# The paper's scores, as SYSTEM:SET:SCORE.
paper=(
  no_token:conll14:43.52 'level 1:conll14:45.83' 'level 2:conll14:46.12' 'level 3:conll14:45.03'
  'level 4:conll14:43.50' 'level 5:conll14:30.86' softmax:conll14:46.25 LM:conll14:35.79 gold:conll14:46.45
  oracle:conll14:59.39
  no_token:jfleg-test:51.77 'level 1:jfleg-test:48.45' 'level 2:jfleg-test:52.01' 'level 3:jfleg-test:53.59'
  'level 4:jfleg-test:53.47' 'level 5:jfleg-test:42.21' softmax:jfleg-test:49.07 LM:jfleg-test:53.87
  gold:jfleg-test:54.48 oracle:jfleg-test:58.49
)
