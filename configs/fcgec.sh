# shellcheck shell=bash disable=SC2034,SC2154
# shellcheck source=configs/liu2024.sh
source "$root/configs/liu2024.sh"

parts=(leakage-handled leakage-left-in)
test_has_references=0 # with 1, --test is scored here, and no leaderboard file is written

tokenizer=(--pretrained HillZhang/pseudo_native_bart_CGEC)
train_options+=(--warmup-updates 200 --patience 5)
first_stage_updates=92 first_stage_updates_left_in=105 # the paper's 460 and 525 passes

# The paper's scores, as SYSTEM:SET:SCORE.
paper_handled=(
  cat:fcgec-dev:45.45 mld:fcgec-dev:46.15 avg:fcgec-dev:46.03 min:fcgec-dev:47.50 two_stage:fcgec-dev:47.80
  cat:fcgec-test:55.79 mld:fcgec-test:54.37 avg:fcgec-test:56.52 min:fcgec-test:56.68 two_stage:fcgec-test:57.22
  cat:nasgec-exam:50.35 mld:nasgec-exam:49.70 avg:nasgec-exam:50.61 min:nasgec-exam:50.68 two_stage:nasgec-exam:51.17
)
paper_left_in=(
  cat:fcgec-dev:50.49 mld:fcgec-dev:50.37 avg:fcgec-dev:51.11 min:fcgec-dev:52.47 two_stage:fcgec-dev:53.00
  cat:fcgec-test:57.40 mld:fcgec-test:55.81 avg:fcgec-test:57.54 min:fcgec-test:57.88 two_stage:fcgec-test:58.09
  cat:nasgec-exam:56.19 mld:nasgec-exam:55.44 avg:nasgec-exam:56.14 min:nasgec-exam:58.01 two_stage:nasgec-exam:58.39
)
