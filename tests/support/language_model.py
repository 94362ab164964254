"""A real ARPA file, for KenLM to load."""

import math
from collections import Counter
from itertools import pairwise


def write_arpa(path, sentences):
    """A bigram model of lists of words, which gives whatever it has not seen a low probability."""
    padded = [["<s>", *words, "</s>"] for words in sentences]
    unigrams = Counter(word for words in padded for word in words) + Counter(["<unk>"])
    bigrams = Counter(pair for words in padded for pair in pairwise(words))
    lines = ["\\data\\", f"ngram 1={len(unigrams)}", f"ngram 2={len(bigrams)}", "", "\\1-grams:"]
    lines += [f"{math.log10(count / unigrams.total())}\t{word}\t-2" for word, count in unigrams.items()]
    lines += ["", "\\2-grams:"]
    lines += [f"{math.log10(count / unigrams[one])}\t{one} {two}" for (one, two), count in bigrams.items()]
    path.write_text("\n".join([*lines, "", "\\end\\", ""]), encoding="utf-8")
    return path
