# shellcheck shell=bash disable=SC2154,SC2034
# The English benchmarks, for english.sh and edit_rate.sh.

input conll13 "CoNLL-13's M2 file, for validation: https://www.comp.nus.edu.sg/~nlp/conll13st.html"
input conll14 "CoNLL-14's official-2014.combined.m2: https://www.comp.nus.edu.sg/~nlp/conll14st.html"
input jfleg "a folder with JFLEG's {dev,test}.{src,ref0,...,ref3}: https://github.com/keisks/jfleg"
gmeg_help="a folder with GMEG's dev sets as {fce,wiki}/{source,ref0,...,ref3}: https://github.com/grammarly/GMEG"

# convert_aligned NAME PREFIX SOURCE: makes a corpus from the files PREFIX+SOURCE and PREFIX+ref0 to ref3.
convert_aligned() {
  local name=$1 prefix=$2 source=$3
  convert "$name" "$prefix$source,${prefix}ref0,${prefix}ref1,${prefix}ref2,${prefix}ref3"
}

# add_english_sets: adds the dev and test sets. It also sets
#   valid                     the corpus to validate on: CoNLL-13, and the part of JFLEG dev that is not trained on
#   multi_reference_corpora   the corpora with several references to train on: the rest of JFLEG dev, and GMEG
add_english_sets() {
  local jfleg_held_out=$out/corpora/jfleg-rest/output
  multi_reference_corpora=()
  convert_aligned jfleg-test "${given[jfleg]}/test." src
  convert_aligned jfleg-dev "${given[jfleg]}/dev." src
  step corpora/jfleg-rest tail -n "+$((jfleg_dev_trained + 1))" "$(corpus jfleg-dev)"
  if ((jfleg_dev_trained > 0)); then
    step corpora/jfleg-first head -n "$jfleg_dev_trained" "$(corpus jfleg-dev)"
    multi_reference_corpora+=("$out/corpora/jfleg-first/output")
  fi
  if [[ -n ${given[gmeg]:-} ]]; then
    convert_aligned gmeg-fce "${given[gmeg]}/fce/" source
    convert_aligned gmeg-wiki "${given[gmeg]}/wiki/" source
    multi_reference_corpora+=("$(corpus gmeg-fce)" "$(corpus gmeg-wiki)")
  fi
  convert valid "${given[conll13]}" "$jfleg_held_out"
  valid=$(corpus valid)
  add_set conll13 "${given[conll13]}" conll14
  add_set jfleg-dev "$jfleg_held_out" jfleg
  add_set conll14 "${given[conll14]}" conll14
  add_set jfleg-test "$(corpus jfleg-test)" jfleg
}
