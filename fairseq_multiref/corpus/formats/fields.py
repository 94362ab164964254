"""Which of a table's columns, or of an object's keys, hold the id, the source and the references."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ...errors import InputError

ID_NAME = re.compile(r"((\w+[ _-])?|uu|gu|sent|sentence|essay|s)id|index|idx|no\.?|#|编号|序号", re.IGNORECASE)
SOURCE_NAME = re.compile(
    r"(source|src|original|incorrect|erroneous|wrong|input|sentence)s?([ _-]?(text|sentence))?|text|instruction"
    r"|原句|原文|病句|源句",
    re.IGNORECASE,
)
REFERENCE_NAME = re.compile(
    r"(ref|reference|target|tgt|trg|correct|corrected|correction|answer|output|hyp|hypothesis|prediction"
    r"|sentence_anno|参考答案|答案|修改|改正)s?([ _-]?(text|sentence))?[ _-]?\d*",
    re.IGNORECASE,
)
ADVICE = "give --source-field and --reference-field, as names or column numbers"


@dataclass(frozen=True)
class Fields:
    """The fields that the user named: JSON keys, column names, or column numbers from 1. The others are recognised."""

    source: str | None = None
    references: Sequence[str] = ()
    id: str | None = None


@dataclass(frozen=True)
class Columns:
    """Where the fields are: indices into a row's cells, or into an object's values."""

    source: int
    references: Sequence[int]
    id: int | None


def known_names(cells: Sequence[str], fields: Fields) -> set[str]:
    """The cells that are a field's usual name, or one that the user gave."""
    given = [field for field in (fields.source, *fields.references) if field and not field.isdigit()]
    patterns = (ID_NAME, SOURCE_NAME, REFERENCE_NAME)
    return {cell.lower() for cell in cells if cell in given or any(pattern.fullmatch(cell) for pattern in patterns)}


def _position(field: str, names: Sequence[str], place: str) -> int:
    """The index of the column that the user means by `field`, which is a name or a number."""
    if field in names:
        return names.index(field)
    if re.fullmatch(r"[1-9]\d{0,3}", field) and int(field) <= len(names):
        return int(field) - 1
    known = ", ".join(filter(None, names)) or f"{len(names)} columns with no header"
    raise InputError(f"{place}: no field {field!r} among {known[:200]}")


def _source_by_name(names: Sequence[str], references: Sequence[int], place: str) -> int | None:
    found = [index for index, name in enumerate(names) if SOURCE_NAME.fullmatch(name) and index not in references]
    if len(found) > 1:
        raise InputError(f"{place}: the source could be {names[found[0]]!r} or {names[found[1]]!r}; {ADVICE}")
    return found[0] if found else None


def _references_by_name(names: Sequence[str], source: int, place: str) -> list[int]:
    """The names must share a stem, as `ref1` and `ref2` do. `target` beside `prediction` is refused."""
    references = []
    name_with_stem: dict[str, str] = {}
    for index, name in enumerate(names):
        match = REFERENCE_NAME.fullmatch(name)
        if match and index != source:
            references.append(index)
            name_with_stem[match[1].lower()] = name
    if len(name_with_stem) > 1:
        first, second, *_ = name_with_stem.values()
        raise InputError(f"{place}: the references could be {first!r} or {second!r}; give --reference-field")
    return references


def _id_by_name(names: Sequence[str]) -> int | None:
    if "id" in names:
        return names.index("id")
    return next((index for index, name in enumerate(names) if ID_NAME.fullmatch(name)), None)


def columns_by_name(names: Sequence[str], given: Fields, place: str, default_source: int | None = None) -> Columns:
    """Finds the fields among the columns' or keys' `names`: as the user has `given` them, or by their usual names.

    `default_source` is the source's index if no name tells. Names that could mean two things raise an InputError, which
    starts with `place`.
    """
    references = [_position(field, names, place) for field in given.references]
    source: int | None
    if given.source:
        source = _position(given.source, names, place)
    elif "source" in names and "references" in names:  # our own JSON Lines, whatever other keys it has
        source = names.index("source")
        references = references or [names.index("references")]
    else:
        source = _source_by_name(names, references, place)
    if source is None:
        source = default_source
    if source is None:
        raise InputError(f'{place}: expected a field such as "source" among {", ".join(names)[:200]}; {ADVICE}')
    references = references or _references_by_name(names, source, place)
    id_column = _position(given.id, names, place) if given.id else _id_by_name(names)
    return Columns(source, references, id_column)
