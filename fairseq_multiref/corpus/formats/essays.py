"""Files of <ESSAY> elements, whose <MISTAKE>s follow the whole text: the TOCFL learner corpus and CGED 2014."""

import html
import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from ...errors import InputError
from ...text.edits import Edit, apply_edits
from ..records import Record
from .cells import Lines, first_lines

logger = logging.getLogger(__name__)

_TAG = re.compile(r"<(/?)(ESSAY|P|SENTENCE|MISTAKE|TYPE|CORRECTION)\b([^<>]*)>")
_ATTRIBUTE = re.compile(r"""\b(id|paragraph|start_off|end_off)\s*=\s*["']([^"']*)""")
_ENTITY = re.compile(r"&#?\w{1,8};")
_LINE_BREAK = re.compile(r"\n\s*")


class _Element(NamedTuple):
    tag: str
    attributes: dict[str, str]
    text: str


def element_text(content: str) -> str:
    """What stands between an element's tags, without the file's layout and with its entities replaced."""
    content = _LINE_BREAK.sub("", content)
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), content).strip()


def has_essays(lines: Lines) -> bool:
    """Whether a file is made of <ESSAY> elements."""
    return any("<ESSAY" in line for line in first_lines(lines))


def _essays(text: str, name: str) -> Iterator[list[_Element]]:
    """Each essay's elements in order. <ESSAY> and <MISTAKE> hold other elements, and have no text."""
    essay: list[_Element] = []
    tags = _TAG.finditer(text)
    for opening in tags:
        slash, tag, attributes = opening.groups()
        content = ""
        if tag not in ("ESSAY", "MISTAKE"):
            closing = next(tags, None)
            if slash or not closing or closing.group(1, 2) != ("/", tag):
                line = text.count("\n", 0, opening.start()) + 1
                raise InputError(f"{name}:{line}: <{slash}{tag}> lacks its other half")
            content = element_text(text[opening.end() : closing.start()])
        elif slash:
            continue
        if tag == "ESSAY" and essay:
            yield essay
            essay = []
        essay.append(_Element(tag, dict(_ATTRIBUTE.findall(attributes)), content))
    if essay:
        yield essay


def _mistakes(essay: list[_Element]) -> list[dict[str, str]]:
    """Each mistake's attributes, with its "TYPE" and "CORRECTION"."""
    mistakes: list[dict[str, str]] = []
    for element in essay:
        if element.tag == "MISTAKE":
            mistakes.append(dict(element.attributes))
        elif element.tag in ("TYPE", "CORRECTION") and mistakes:
            mistakes[-1][element.tag] = element.text
    return mistakes


def _edit(mistake: dict[str, str]) -> Edit:
    """Offsets count from 1 and include the end. A missing word, of type M, goes before the character at its offset."""
    start = int(mistake["start_off"]) - 1
    end = start if mistake["TYPE"].startswith("M") else int(mistake["end_off"])
    return Edit(start, end, "" if mistake["CORRECTION"] == "null" else mistake["CORRECTION"])


def _applicable(edits: list[Edit], paragraph: str) -> list[Edit]:
    """In order, the edits that lie inside the paragraph and overlap no earlier one."""
    applicable = []
    previous_end = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        if previous_end <= edit.start <= edit.end <= len(paragraph):
            applicable.append(edit)
            previous_end = edit.end
    return applicable


def _paragraph_records(essay: list[_Element], essay_id: str) -> tuple[list[Record], int]:
    """TOCFL: a record for each paragraph, and the number of mistakes applied."""
    edits = defaultdict(list)
    for mistake in _mistakes(essay):
        try:
            edits[int(mistake["paragraph"])].append(_edit(mistake))
        except KeyError, ValueError:
            continue  # counted as skipped
    records, applied = [], 0
    paragraphs = [element.text for element in essay if element.tag == "P"]
    for number, paragraph in enumerate(paragraphs, 1):
        applicable = _applicable(edits[number], paragraph)
        reference = apply_edits(paragraph, applicable)
        if paragraph and reference:
            records.append(Record(f"{essay_id}-{number}", paragraph, (reference,)))
            applied += len(applicable)
    return records, applied


def _sentence_records(essay: list[_Element], essay_id: str) -> tuple[list[Record], int]:
    """CGED 2014: a record for each sentence, and the number of mistakes applied. A correction is a whole sentence."""
    corrections = defaultdict(list)
    for mistake in _mistakes(essay):
        if mistake.get("CORRECTION"):
            corrections[mistake.get("id")].append(mistake["CORRECTION"])
    records = []
    for element in essay:
        if element.tag == "SENTENCE" and element.text:
            sentence_id = element.attributes.get("id")
            records.append(Record(sentence_id or essay_id, element.text, tuple(corrections.pop(sentence_id, ()))))
    return records, sum(len(record.references) for record in records)


def read_essays(lines: Lines, name: str) -> Iterator[Record]:
    """A record for each paragraph or listed sentence. Mistakes that can't be applied are skipped, and counted."""
    total = applied = 0
    for number, essay in enumerate(_essays("\n".join(lines), name), 1):
        essay_id = essay[0].attributes.get("id", str(number))
        if any(element.tag == "P" for element in essay):
            records, count = _paragraph_records(essay, essay_id)
        else:
            records, count = _sentence_records(essay, essay_id)
        yield from records
        total += sum(element.tag == "MISTAKE" for element in essay)
        applied += count
    if applied < total:
        logger.warning(
            f"{name}: skipped {total - applied:,} of {total:,} mistakes, "
            "which are incomplete, overlap another or point outside their text"
        )
