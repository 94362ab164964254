# shellcheck shell=bash disable=SC2034
# bert-base-chinese under an anchored decoder, sized for two CPU cores.

cleaning=(--clean damaged simplify-all unreferenced spaces emoji wordless merge --max-length 128 --max-edit-rate 0.5)
learners_held_out=40 yaclc_held_out=6 # one source in so many

batch_option=--max-tokens per_update=1200 per_pass=1200
tokenizer=(--pretrained google-bert/bert-base-chinese)
model_options=(--arch anchored_bert --freeze-layers 4)
train_options=(
  --count-source-tokens --max-tokens-valid 4096 --precision auto --log-interval 20
  --optimizer adam --adam-betas '(0.9, 0.98)' --clip-norm 1.0 --label-smoothing 0 --dropout 0.1
  --lr-scheduler linear_over_epochs --max-epoch 1
)
first_options=(
  --criterion multiref_avg --reference-loss sum --lr 7e-5 --lr-scheduler fixed --warmup-updates 50 --dropout 0
  --save-interval-updates 300 --keep-interval-updates 4
)
synthetic_pairs=0 noise_options=(--rate 0.13)
base_options=(--criterion multiref_avg --reference-loss sum --lr 7e-5 --max-epoch 1)

# On YACLC. Every strategy has the same updates: an epoch of its sources, and for CAT a tenth of its pairs.
strategies=(cat mld avg min two_stage) # the first is the baseline
seeds=(1 2 3)
tuning_per_update=600 first_stage_updates=34
tuning_options=(
  --freeze-layers 8 --lr 5e-5 --warmup-updates 5 --max-update 68 --no-last-checkpoints --no-save-optimizer-state
  --max-tokens-valid 1000 --max-valid-steps 2 # there is one checkpoint, so validation has nothing to choose
)
selection_options=(--limit 200 --precision auto)
levels=3
level_options=(--criterion multiref_avg --lr 1e-4 --max-update 0)

decode_with=correct # which splits records into sentences, as MuCGEC's published systems do
correct_options=(--min-confidence 0 --no-guard-meaning) # the strategies are compared by the models' own edits
# The final system: the average of these strategies' models, with the decoding that scored best on held-out data.
averaged_strategies=(cat avg)
tuned_options=(--edit-bias 0.7 --min-confidence 0.35)
