# shellcheck shell=bash disable=SC2154,SC2034
# The English benchmarks.

input conll13 "CoNLL-13's M2 file, for validation: https://www.comp.nus.edu.sg/~nlp/conll13st.html"
input conll14 "CoNLL-14's official-2014.combined.m2: https://www.comp.nus.edu.sg/~nlp/conll14st.html"
input jfleg "a folder with JFLEG's {dev,test}.{src,ref0,...,ref3}: https://github.com/keisks/jfleg"
gmeg_is="a folder with GMEG's dev sets as {fce,wiki}/{source,ref0,...,ref3}: https://github.com/grammarly/GMEG"

# aligned NAME PREFIX SOURCE: a source and four references, as $out/corpora/NAME/corpus.jsonl
aligned() {
  convert "$1" "$2$3,${2}ref0,${2}ref1,${2}ref2,${2}ref3"
}

# Adds the dev and test sets, and sets `valid`, and `several`: the corpora with several references to train on.
english_sets() {
  several=()
  aligned jfleg-test "${given[jfleg]}/test." src
  aligned jfleg-dev "${given[jfleg]}/dev." src
  step corpora/jfleg-rest tail -n "+$((jfleg_dev_trained + 1))" "$(corpus jfleg-dev)"
  if ((jfleg_dev_trained)); then
    step corpora/jfleg-first head -n "$jfleg_dev_trained" "$(corpus jfleg-dev)"
    several+=("$out/corpora/jfleg-first/output")
  fi
  if [[ -n ${given[gmeg]:-} ]]; then
    aligned gmeg-fce "${given[gmeg]}/fce/" source
    aligned gmeg-wiki "${given[gmeg]}/wiki/" source
    several+=("$(corpus gmeg-fce)" "$(corpus gmeg-wiki)")
  fi
  convert valid "${given[conll13]}" "$out/corpora/jfleg-rest/output"
  valid=$(corpus valid)
  add_set conll13 "${given[conll13]}" conll14
  add_set jfleg-dev "$out/corpora/jfleg-rest/output" jfleg
  add_set conll14 "${given[conll14]}" conll14
  add_set jfleg-test "$(corpus jfleg-test)" jfleg
}
