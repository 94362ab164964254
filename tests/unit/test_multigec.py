"""MultiGEC's essays."""

import pytest
from corpus_files import SAVED

from fairseq_multiref.corpus import Record, read_corpus
from fairseq_multiref.errors import InputError

ORIGINALS = "### essay_id = a1\nWe goes home.\n\n### essay_id = a2\nDear Pat,\nIt rain a lot.\n\n"
FIRST = "### essay_id = a2\nDear Pat,\n\nIt rains a lot.\n\n### essay_id = a1\nWe go home.\n\n"
SECOND = "### essay_id = a2\nIt rained a lot.\n"


def read(folder, *texts, saved="clean"):
    paths = [folder / f"{number}.md" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_bytes(SAVED[saved](text))
    return read_corpus(",".join(map(str, paths)))


@pytest.mark.parametrize("saved", ["clean", "bom", "crlf", "no last newline", "utf-16"])
def test_references_are_matched_by_id(tmp_path, saved):
    assert read(tmp_path, ORIGINALS, FIRST, SECOND, saved=saved) == [
        Record("a1", "We goes home.", ("We go home.",)),
        Record("a2", "Dear Pat,\nIt rain a lot.", ("Dear Pat,\n\nIt rains a lot.", "It rained a lot.")),
    ]


def test_one_file_is_sources(tmp_path):
    expected = [Record("a1", "We goes home."), Record("a2", "Dear Pat,\nIt rain a lot.")]
    assert read(tmp_path, ORIGINALS) == read(tmp_path, "# Essays\n\n" + ORIGINALS) == expected


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([SECOND, FIRST], "1.md: the essay 'a1' is not in"),
        ([ORIGINALS + SECOND], "0.md:8: the essay id 'a2' is empty, or occurs twice"),
        ([ORIGINALS, "We go home\nIt rains\n"], "1.md:1: expected '### essay_id"),
        (["We goes home.\n" + SECOND], "0.md:1: expected '### essay_id"),
        (["### essay_id = a2\n", SECOND], "is empty but its reference is not"),
    ],
)
def test_bad_files_are_named(tmp_path, texts, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, *texts)
