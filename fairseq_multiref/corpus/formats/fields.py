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
    """The user's choice: keys or column names, or column numbers from 1. What is left out is recognised."""

    source: str | None = None
    references: Sequence[str] = ()
    id: str | None = None


@dataclass(frozen=True)
class Columns:
    """Positions, from 0."""

    source: int
    references: Sequence[int]
    id: int | None


def known_names(cells: Sequence[str], fields: Fields) -> set[str]:
    """The cells that are a field's usual name, or one that the user gave."""
    given = [field for field in (fields.source, *fields.references) if field and not field.isdigit()]
    patterns = (ID_NAME, SOURCE_NAME, REFERENCE_NAME)
    return {cell.lower() for cell in cells if cell in given or any(pattern.fullmatch(cell) for pattern in patterns)}


def _position(field: str, names: Sequence[str], place: str) -> int:
    if field in names:
        return names.index(field)
    if re.fullmatch(r"[1-9]\d{0,3}", field) and int(field) <= len(names):
        return int(field) - 1
    known = ", ".join(filter(None, names)) or f"{len(names)} columns with no header"
    raise InputError(f"{place}: no field {field!r} among {known[:200]}")


def choose(names: Sequence[str], given: Fields, place: str, source: int | None = None) -> Columns:
    """`source` is its position if no name tells. Names that could mean two things are refused."""
    references = [_position(field, names, place) for field in given.references]
    if given.source:
        source = _position(given.source, names, place)
    elif {"source", "references"} <= set(names):
        source = names.index("source")
        references = references or [names.index("references")]
    else:
        found = [at for at, name in enumerate(names) if SOURCE_NAME.fullmatch(name) and at not in references]
        if len(found) > 1:
            raise InputError(f"{place}: the source could be {names[found[0]]!r} or {names[found[1]]!r}; {ADVICE}")
        source = found[0] if found else source
    if source is None:
        raise InputError(f'{place}: expected a field such as "source" among {", ".join(names)[:200]}; {ADVICE}')
    if not references:
        named = {at: REFERENCE_NAME.fullmatch(name) for at, name in enumerate(names) if at != source}
        kinds = list({match[1].lower(): match[0] for match in named.values() if match}.values())
        if len(kinds) > 1:
            raise InputError(f"{place}: the references could be {kinds[0]!r} or {kinds[1]!r}; give --reference-field")
        references = [at for at, match in named.items() if match]
    if given.id:
        return Columns(source, references, _position(given.id, names, place))
    ids = [at for at, name in enumerate(names) if ID_NAME.fullmatch(name)]
    return Columns(source, references, names.index("id") if "id" in names else next(iter(ids), None))
