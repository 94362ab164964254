"""The public corpora are read whole."""

import pytest

from fairseq_multiref.corpus import read_corpus


@pytest.mark.parametrize(
    ("name", "count", "references"),
    [
        ("mucgec/MuCGEC_dev.txt", 1137, 2.17),
        ("mucgec/MuCGEC_test.txt", 6000, 0),
        ("mucgec/filter_sentences.txt", 7137, 0),
        ("nacgec/nacgec.dev.ref.para", 500, 1.18),
        ("conll13/official_2013-preprocessed.m2", 1381, 1),
        ("conll14/official-2014.combined.m2", 1312, 1.83),  # an annotator who changed nothing has no line
        ("conll14/errant/conll14.errant", 1312, 2),
        ("conll14/source.txt", 1312, 0),
        ("nlpcc2018_test/gold-zh-test.m2", 2000, 1.13),
        ("nlpcc2018_test/nlpcc2018_official.ref.m2.char", 2000, 1.13),
        ("jfleg/dev.src,jfleg/dev.ref0,jfleg/dev.ref1,jfleg/dev.ref2,jfleg/dev.ref3", 754, 4),
        ("jfleg/test.src,jfleg/test.ref0", 747, 1),
        ("gmeg/fce/source,gmeg/fce/ref0", 968, 1),
        ("gmeg/wiki/source,gmeg/wiki/ref0", 992, 1),
        ("lang8_zh_sample/NLPCC2018_train.json", 10000, 1),
        ("lang8_zh_sample/NLPCC2018_valid.json", 5000, 1.53),
        ("cged/NLPTEA15_CGED_Training.sgml", 2205, 1),
        ("cged/CGED16_TrainingData.zip", 20765, 1),
        ("cged/train_CGED2018.xml", 402, 1),
        ("cged/test_truth_2020mk.xml", 1457, 1),
        ("cged/test_2021.xml", 2296, 1),
    ],
)
def test_real_corpora(shared, name, count, references):
    records = read_corpus(",".join(str(shared / "data" / part) for part in name.split(",")))
    assert (len(records), round(sum(len(record.references) for record in records) / count, 2)) == (count, references)
