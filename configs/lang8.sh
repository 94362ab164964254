# shellcheck shell=bash disable=SC2034,SC2154
# shellcheck source=configs/liu2024.sh
source "$root/configs/liu2024.sh"

# The starting models are the paper's. The configs of its code have the two swapped.
tokenizer=(--pretrained fnlp/bart-large-chinese)
train_options+=(--warmup-updates 4000 --patience 3)
first_stage_updates=2000 # the paper's 10,000 passes

# This keeps the paper's split_sentences=never. MuCGEC's own published systems use `always`, since many of its records
# hold several sentences: set that in a --config to compare with them.

# The paper's scores are on MuCGEC test, which only the leaderboard can score.
paper=(cat:mucgec-test:46.31 mld:mucgec-test:45.78 avg:mucgec-test:47.47 min:mucgec-test:46.60 two_stage:mucgec-test:47.00)
