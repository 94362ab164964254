#!/usr/bin/env bash
# Tunes a pretrained model on a small corpus, then corrects sentences that it has not seen.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

usage() {
  cat <<'END'
usage: quickstart.sh [--chinese] [--train FILE --valid FILE] [--pretrained NAME_OR_FOLDER]
                     [--unseen FILE] [--out DIR] [-- FAIRSEQ-TRAIN OPTIONS]

  --chinese     the bundled Chinese sample and google-bert/bert-base-chinese, not the English one and facebook/bart-base
  --pretrained  another BART, BERT, RoBERTa or XLM-R, from the Hugging Face hub or a folder
  --train, --valid   your own corpus, in any format that `multiref prepare` reads
  --unseen      plain lines to correct at the end
  --out         default: runs/quickstart in the checkout. A run with other inputs that lies there is moved aside
END
}
fail() { echo "error: $1" >&2; exit 1; }
step() { printf '\n== %s\n' "$1"; }

language=english pretrained='' train='' valid='' unseen='' out=$root/runs/quickstart
while (($#)); do
  case $1 in
    --chinese) language=chinese; shift ;;
    --train | --valid | --pretrained | --unseen | --out)
      (($# > 1)) || fail "$1 needs a value"
      printf -v "${1#--}" %s "$2"
      shift 2 ;;
    --) shift; break ;;
    -h | --help) usage; exit ;;
    *) usage >&2; fail "unknown option $1" ;;
  esac
done
[[ ${train:+x} == "${valid:+x}" ]] || fail "give both --train and --valid"
[[ $language == chinese ]] && : "${pretrained:=google-bert/bert-base-chinese}"
: "${pretrained:=facebook/bart-base}" "${unseen:=$root/examples/$language/unseen.txt}"
: "${train:=$root/examples/$language/train.txt}" "${valid:=$root/examples/$language/dev.txt}"
[[ -f $unseen ]] || fail "$unseen: no such file"

bash "$root/scripts/setup.sh"
PATH=$root/.venv/bin:$PATH
# shellcheck source=configs/quickstart.sh
source "$root/configs/quickstart.sh"
data=$out/data-bin model=$out/checkpoints/checkpoint_best.pt
# One process on one GPU. With more, the sample would be used up before the second stage began.
plugin=(--user-dir "$root/fairseq_multiref" --distributed-world-size 1)

# A run resumes only if its corpus, model and options are the same.
corpus_text() {
  local parts=("$1")
  [[ -e $1 ]] || IFS=, read -ra parts <<<"$1"
  cat -- "${parts[@]}"
}
stamp=$({ corpus_text "$train" && corpus_text "$valid" && echo "$pretrained" "$@" && cat "$root/configs/quickstart.sh"; } |
  cksum) || fail "can't read the corpus"
if [[ -d $data && $(cat "$out/inputs.cksum" 2>/dev/null) != "$stamp" ]]; then
  earlier=$(mktemp -d "$out/earlier.XXXX")
  for part in "$data" "$out/checkpoints"; do [[ ! -e $part ]] || mv -- "$part" "$earlier"; done
  echo "The earlier run had other inputs, and is now in $earlier"
fi

step "Preparing $data"
mkdir -p -- "$out" && echo "$stamp" >"$out/inputs.cksum"
[[ -d $data ]] || multiref prepare --train "$train" --valid "$valid" --pretrained "$pretrained" --out "$data"
arch=$(python -c 'import sys, torch; print(torch.load(sys.argv[1], mmap=True)["cfg"]["model"]["arch"])' "$data/pretrained.pt")
if [[ $arch == anchored_bert ]]; then train_options+=("${encoder_options[@]}"); fi

step "Tuning $pretrained (the whole log is $out/train.log)"
fairseq-train "$data" "${plugin[@]}" --arch "$arch" --finetune-from-model "$data/pretrained.pt" \
  --save-dir "$out/checkpoints" "${train_options[@]}" "$@" | tee -a "$out/train.log" |
  while IFS= read -r line; do
    if [[ $line =~ \|\ (train_inner|valid|fairseq_multiref[a-z_.]*)\ \|\ (.*) ]]; then echo "${BASH_REMATCH[2]}"; fi
  done

step "Correcting sentences that $model has not seen"
LOGLEVEL=WARNING fairseq-interactive "$data" "${plugin[@]}" --path "$model" --precision auto \
  --search guided --input "$unseen" --buffer-size 32 --batch-size 32 2>"$out/correct.log" |
  sed -n 's/^D-[0-9]*\t[^\t]*\t/  -> /p' |
  paste -d '\n' "$unseen" - || fail "fairseq-interactive failed: $(tail -n 1 "$out/correct.log")"

step "Scoring the dev set, before and after"
fairseq-generate "$data" "${plugin[@]}" --path "$model" --gen-subset valid --precision auto \
  --search guided >"$out/corrected.log" 2>"$out/correct.log" || fail "see $out/correct.log"
python "$root/scripts/lib/score_quickstart.py" "$out"
