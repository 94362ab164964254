"""Tables whose columns could be misread: they give the right records, or an error that says what to do."""

import gzip
import json

import pytest
from corpus_files import sentences, table
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.corpus import read_corpus
from fairseq_multiref.corpus.readers import Fields, read_records
from fairseq_multiref.errors import InputError

SOURCE, FIRST, SECOND = "We was very tired.", "We were very tired.", "We're very tired."
ESSAYS = table(
    [["", "id", "prompt", "age", "essay", "corrected1", "corrected2"], [0, 501, "holiday", 20, SOURCE, FIRST, SECOND]]
)


def read(text, **fields):
    return [(one.source, *one.references) for one in read_records(text.split("\n"), "f.csv", fields=Fields(**fields))]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ESSAYS, ':1: expected a field such as "source" among .*essay'),
        (f"Essays\nNr;Schüler;Satz;Korrektur\n1;501;{SOURCE};{FIRST}", ":2: expected a field"),
        (f"id,student,essay,corrected\n1,501,{SOURCE},{FIRST}", ":1: expected a field"),
        (f"0,501,{SOURCE}\n1,502,{SOURCE}", "column 3 doesn't look like corrections of column 2"),
        (f"Satz_alt\tSatz_neu\n{SOURCE}\t{FIRST}", ":1: this may be a header"),
        ("source,essay,correction\n" + f"forum,{SOURCE},{FIRST}\n" * 5, "column 3 doesn't look like corrections"),
        ("source,target\nIt cost 1,000 dollar.,It costs 1,000 dollars.", ":2: 4 cells under a header of 2"),
        ("source,target\nHe paid 1000 dollar.,He paid 1,000 dollars.", ":2: 3 cells under a header of 2"),
        ("id;source;target\n1;He go;she go.;He goes.", ":2: 4 cells under a header of 3"),
        (f"source\ttarget\tlevel\n{SOURCE}\t{FIRST}\tB2\t{SECOND}", ":2: 4 cells under a header of 3"),
        ("source,ref1,ref2\nHe paid 1000 dollar.,He paid 1,000 dollars.", ":2: a sentence that holds ','"),
        ("1,He go.,He goes.\n2,He paid 1000 dollar.,He paid 1,000 dollars.", ":2: a sentence that holds ','"),
        (f"source,reference,my_model\n{SOURCE},{FIRST},{SECOND}", ":1: the column 'my_model' may hold references"),
        (f"source,references,prediction\n{SOURCE},{FIRST},{SECOND}", "the column 'prediction' may hold"),
        (f"source,gold,my_model\n{SOURCE},{FIRST},{SECOND}", "give --reference-field"),
        (json.dumps({"source": SOURCE, "gold": FIRST, "prediction": SECOND}), ":1: 'gold' may hold references"),
        (table([["source", "references"], [SOURCE, [FIRST, None]]]), ":2: a list of references must hold only"),
        (table([["source", "target"], [SOURCE.split(), FIRST.split()]]), ":2: the source is a list"),
    ],
)
def test_a_doubtful_table_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_options_settle_the_doubt():
    assert read(ESSAYS, source="essay") == read(ESSAYS, source="5") == [(SOURCE, FIRST, SECOND)]
    assert read(f"source,gold,my_model\n{SOURCE},{FIRST},{SECOND}", references=["gold"]) == [(SOURCE, FIRST)]


def test_the_only_candidates_are_the_references():
    assert read(f"source,level,teacher1,teacher2\n{SOURCE},B2,{FIRST},{SECOND}") == [(SOURCE, FIRST, SECOND)]


def test_a_system_s_output_in_json_is_no_reference():
    assert read(json.dumps({"source": SOURCE, "reference": FIRST, "my_model": SECOND})) == [(SOURCE, FIRST)]


@pytest.mark.parametrize("flag", ["0", "1", "1.0", "True", "no"])
def test_flags_are_not_references(flag):
    assert read(f"sentence,correct\n{SOURCE},{flag}") == read(f"1\t{SOURCE}\t{flag}") == [(SOURCE,)]
    assert read(f"1\t{SOURCE}\t{FIRST}\t{flag}") == read(f"source,ref1,ref2\n{SOURCE},{FIRST},{flag}")
    assert read(f"1\t{SOURCE}\t{FIRST}\t{flag}") == [(SOURCE, FIRST)]


@pytest.mark.parametrize("flag", [0, "1", True])
def test_flags_in_json_are_not_references(flag):
    assert read(json.dumps({"sentence": SOURCE, "correct": flag})) == [(SOURCE,)]


def test_missing_values_are_not_references():
    assert read(f"source,ref1,ref2\n{SOURCE},{FIRST},NA\nNon,None,") == [(SOURCE, FIRST), ("Non", "None")]


def as_numpy(texts):
    return "[" + "\n ".join(map(repr, texts)) + "]"


@given(st.lists(sentences, min_size=1, max_size=3), st.sampled_from([repr, json.dumps, as_numpy, tuple]))
def test_a_list_in_a_cell_is_its_references(references, written):
    rows = [["", "source", "references"], [0, SOURCE, written(references)], [1, FIRST, "[]"]]
    assert read(table(rows)) == [(SOURCE, *references), (FIRST,)]


def test_a_list_that_has_been_a_cell():
    cell = repr([FIRST, SECOND])
    assert read(table([["source", "references"], [SOURCE, cell]], "\t")) == [(SOURCE, FIRST, SECOND)]
    assert read(json.dumps({"source": SOURCE, "references": cell})) == [(SOURCE, FIRST, SECOND)]


def test_one_column_stays_whole_with_or_without_quotation_marks():
    for cell in ("It cost 1,000 dollar.", '"It cost 1,000 dollar."'):
        assert read(f"sentence\n{cell}\nHe go.") == [("It cost 1,000 dollar.",), ("He go.",)]


def test_a_gzipped_table(tmp_path):
    (tmp_path / "test.csv.gz").write_bytes(gzip.compress(b'"Well, he go."\n'))
    assert read_corpus(tmp_path / "test.csv.gz")[0].source == "Well, he go."
