# shellcheck shell=bash disable=SC2034
# A small character model, trained from scratch. Its scores don't compare with the paper's.

tokenizer=(--characters)
model_options=(
  --arch transformer --share-all-embeddings --encoder-normalize-before --decoder-normalize-before
  --{en,de}coder-{layers=2,embed-dim=256,ffn-embed-dim=512,attention-heads=4} --attention-dropout 0.1 --activation-dropout 0.1
)
per_update=2048 per_pass=2048
train_options+=(--lr 2e-3 --warmup-updates 100 --max-epoch 10 --dropout 0.1)
first_stage_updates=100 first_stage_updates_left_in=100 # at most half of the run, if the sources have 40,000 characters
decode_options+=(--search guided --beam 1) # greedy, since guided search would branch at every token of so weak a model
paper=() paper_handled=() paper_left_in=()
