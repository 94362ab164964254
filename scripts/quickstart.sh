#!/usr/bin/env bash
# Tunes a pretrained model on a small corpus, then corrects sentences that it has not seen.
# shellcheck disable=SC2154 # the settings come from configs/
# shellcheck source=scripts/lib/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/recipe.sh"

quickstart_usage() {
  cat <<'END'
usage: quickstart.sh [--chinese] [--train FILE --valid FILE] [--pretrained NAME_OR_FOLDER]
                     [--unseen FILE] [--out DIR] [--no-setup] [-- FAIRSEQ-TRAIN OPTIONS]

  --chinese     the bundled Chinese sample and google-bert/bert-base-chinese, not the English one and facebook/bart-base
  --pretrained  another BART, BERT, RoBERTa or XLM-R, from the Hugging Face hub or a folder
  --train, --valid   your own corpus, in any format that `multiref prepare` reads
  --unseen      plain lines to correct at the end
  --out         default: runs/quickstart in the checkout. A run with other inputs that lies there is moved aside
  --no-setup    if `multiref` is on your PATH, use that environment, and don't build .venv
END
}

# input_files PATH: prints a file, a folder or aligned files (SOURCE,REF0,...) so that a step knows them for paths.
input_files() {
  local files=("$1") file paths=() IFS=,
  [[ -e $1 ]] || read -ra files <<<"$1"
  for file in "${files[@]}"; do
    [[ -r $file && (-f $file || -d $file) ]] || fail "$file: no such file"
    if [[ $file == /* ]]; then paths+=("$file"); else paths+=("./$file"); fi
  done
  echo "${paths[*]}"
}

heading() {
  printf '\n== %s\n' "$1"
}

# Of fairseq-train's log on standard input, prints the losses and the plugin's own messages.
# shellcheck disable=SC2329 # `step` calls it
show_training() {
  local line
  while IFS= read -r line; do
    if [[ $line =~ \|\ (train_inner|valid|fairseq_multiref[a-z_.]*)\ \|\ (.*) ]]; then
      echo "${BASH_REMATCH[2]}"
    fi
  done
}

recipe=quickstart out=$root/runs/quickstart
sample=$root/examples/english default_pretrained=facebook/bart-base
pretrained='' train='' valid='' unseen='' builds_venv=yes
while (($# > 0)); do
  case $1 in
    --chinese)
      sample=$root/examples/chinese default_pretrained=google-bert/bert-base-chinese
      shift
      ;;
    --train | --valid | --pretrained | --unseen | --out)
      [[ -n ${2:-} ]] || fail "$1 needs a value"
      printf -v "${1#--}" %s "$2" # sets the variable of that name
      shift 2
      ;;
    --no-setup) builds_venv=''; shift ;;
    --) shift; break ;; # the rest is for fairseq-train
    -h | --help) quickstart_usage; exit ;;
    *) quickstart_usage >&2; fail "unknown option $1" ;;
  esac
done
if [[ (-n $train && -z $valid) || (-z $train && -n $valid) ]]; then
  fail "give both --train and --valid"
fi
train=$(input_files "${train:-$sample/train.txt}")
valid=$(input_files "${valid:-$sample/dev.txt}")
unseen=$(input_files "${unseen:-$sample/unseen.txt}")
[[ -f $unseen ]] || fail "--unseen takes one file of plain lines"
pretrained=${pretrained:-$default_pretrained}
[[ ! -d $pretrained ]] || pretrained=$(absolute "$pretrained")
out=$(absolute "${out%/}")
for name in train valid unseen pretrained; do
  given[$name]=$(absolute "${!name}") # so that no step clears a folder that holds one
done

read_configs
[[ -z $builds_venv ]] || use_own_environment
set_up
processes=1 # with more GPUs, the sample would be used up before the second stage began
data=$out/data/main/bin model=$out/checkpoints/checkpoint_best.pt
tokenizer=(--pretrained "$pretrained")

heading "Preparing $out/data-bin for $pretrained"
prepare main "$train" "$valid" "${tokenizer[@]}"
cat "$out/data/main/messages" "$out/data/main/output"
if [[ -d $out/data-bin && ! -L $out/data-bin ]]; then
  move_aside data-bin
fi
ln -sfn data/main/bin "$out/data-bin"

heading "Tuning $pretrained (the whole log is $out/checkpoints/output)"
arch=$(architecture_of "$data/pretrained.pt")
model_options=(--arch "$arch")
if [[ $arch == anchored_bert ]]; then
  train_options+=("${encoder_options[@]}")
fi
step_progress=show_training train checkpoints main "$@"

heading "Correcting sentences that $model has not seen"
step unseen multiref correct "$model" "$unseen" --markup plain
sed 's/^/  -> /' "$out/unseen/output" | paste -d '\n' "$unseen" -

heading "Scoring the dev set, before and after"
decode corrected "$data" --path "$model" --gen-subset valid
python "$root/scripts/lib/score_quickstart.py" "$out"
