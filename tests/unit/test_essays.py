import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_multiref.corpus import Record
from fairseq_multiref.corpus.readers import read_records
from fairseq_multiref.errors import InputError

SENTENCES = """\
<ESSAY title="信">
<TEXT>
<SENTENCE id="A-1">我很喜歡貓很</SENTENCE>
<SENTENCE id="A-2">他昨天來</SENTENCE>
</TEXT>
<MISTAKE id="A-2">
<TYPE>Missing</TYPE>
<CORRECTION>他昨天來了</CORRECTION>
</MISTAKE>
<MISTAKE id="A-1">
<TYPE>Redundant</TYPE>
<CORRECTION>我很喜歡貓</CORRECTION>
</MISTAKE>
<MISTAKE id="A-3">
<TYPE>Missing</TYPE>
<CORRECTION>沒有這句</CORRECTION>
</MISTAKE>
</ESSAY>
"""


def tocfl(paragraphs, mistakes):
    lines = ['<ESSAY id="9" title="信">', "<LEARNER>", "<L1>英語</L1>", "</LEARNER>", "<TEXT>"]
    for paragraph in paragraphs:
        lines += ["<P>", paragraph, "</P>"]
    lines.append("</TEXT>")
    for paragraph, start, end, kind, correction in mistakes:
        lines.append(f'<MISTAKE paragraph="{paragraph}" start_off="{start}" end_off="{end}">')
        lines += [f"<TYPE>{kind}</TYPE>", f"<CORRECTION>{correction}</CORRECTION>", "</MISTAKE>"]
    return [*lines, "</ESSAY>"]


def test_corrections_go_with_the_sentence_of_their_id(caplog):
    assert read_records(SENTENCES.splitlines(), "file") == [
        Record("A-1", "我很喜歡貓很", ("我很喜歡貓",)),
        Record("A-2", "他昨天來", ("他昨天來了",)),
    ]
    assert "skipped 1 of 3 mistakes" in caplog.text


def test_edits_are_applied_to_their_paragraph(caplog):
    good = [(2, 9, 9, "Masp", "了"), (2, 2, 5, "Wtime", "昨天去了"), (2, 6, 6, "Rp", "null"), (2, 7, 7, "Sn", "商")]
    bad = [(2, 3, 3, "Sv", "到"), (2, 20, 21, "Sv", "到"), (3, 1, 1, "Sv", "到"), (2, "x", 1, "Sv", "到")]
    assert read_records(tocfl(["你好！", "我去了昨天在上店"], good + bad), "file") == [
        Record("9-1", "你好！", ("你好！",)),
        Record("9-2", "我去了昨天在上店", ("我昨天去了商店了",)),
    ]
    assert "skipped 4 of 8 mistakes" in caplog.text


@given(st.lists(st.tuples(st.text("甲乙", max_size=2), st.text("丙丁", max_size=2)), max_size=6))
def test_offsets_give_the_corrected_paragraph(changes):
    source, reference, mistakes = "始", "始", []
    for old, new in changes:
        start = len(source) + 1
        mistakes.append((1, start, start + max(len(old) - 1, 0), "Sv" if old else "Mv", new or "null"))
        source, reference = source + old + "，", reference + new + "，"
    assert read_records(tocfl([source], mistakes[::-1]), "file") == [Record("9-1", source, (reference,))]


def test_a_cut_file_is_refused():
    with pytest.raises(InputError, match="file:6: <P> lacks its other half"):
        read_records(tocfl(["你好！"], [])[:7], "file")
