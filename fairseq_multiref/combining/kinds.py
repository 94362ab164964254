"""Kinds of change, which are told apart by their text alone, with no tagger."""

from .changes import MIN_LIKENESS, is_punctuation
from .voting import Change, Vote


def _without_case_and_spacing(text: str) -> str:
    return text.lower().replace(" ", "").replace("-", "")


def kind_of(change: Change, vote: Vote) -> str:
    """A name such as "insert punctuation" or "replace word". `change` is one of the vote's."""
    edit = change[0]
    old, new = vote.source[edit.start : edit.end], edit.replacement
    chinese = not vote.separator
    old_tokens, new_tokens = (list(old), list(new)) if chinese else (old.split(), new.split())
    if len(change) > 1 or sorted(old_tokens) == sorted(new_tokens):
        return "move"

    operation = "replace"
    if not old:
        operation = "insert"
    elif not new:
        operation = "delete"

    if is_punctuation(old + new):
        return f"{operation} punctuation"
    if _without_case_and_spacing(old) == _without_case_and_spacing(new):
        return "case or spacing"
    if [token.lower() for token in old_tokens if not is_punctuation(token)] == [
        token.lower() for token in new_tokens if not is_punctuation(token)
    ]:
        return "replace punctuation"  # with the capital that follows it
    if max(len(old_tokens), len(new_tokens)) > 1:
        return f"{operation} several"
    if chinese:
        return f"{operation} character"
    if vote.likeness(change) >= MIN_LIKENESS:
        return "form or spelling"
    return f"{operation} word"
