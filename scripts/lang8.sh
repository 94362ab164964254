#!/usr/bin/env bash
# Liu et al. 2024, learners' Chinese: five ways to use Lang-8's references, scored on MuCGEC.
# shellcheck disable=SC2154 # the settings come from configs/
# shellcheck source=scripts/lib/recipe.sh
source "$(dirname "${BASH_SOURCE[0]}")/lib/recipe.sh"

mucgec=https://github.com/HillZhang1999/MuCGEC
input lang8 "NLPCC-2018's data.train: http://tcci.ccf.org.cn/conference/2018/taskdata.php, task 2"
input dev "MuCGEC_dev.txt: $mucgec"
input test "MuCGEC_test.txt: $mucgec"
input filter "filter_sentences.txt, which training must exclude: $mucgec"
start_recipe lang8 "$@"

begin_part "Lang-8 to MuCGEC" "${paper[@]}"
convert train "${given[lang8]}" --clean lang8 --exclude "${given[filter]}"
prepare main "$(corpus train)" "${given[dev]}" "${tokenizer[@]}"
add_set mucgec-dev "${given[dev]}" mucgec
add_set mucgec-test "${given[test]}" - mucgec
compare_strategies "$(corpus train)"
report
