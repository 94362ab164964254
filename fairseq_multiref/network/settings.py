"""Making a checkpoint's settings safe to build a model from.

fairseq's model builders pass some settings to `eval`: fconv's layers, for example, are the text '[(512, 3)] * 20'.
"""

import ast
import warnings
from argparse import Namespace
from typing import Any

# Values, arithmetic, and reading a name or attribute: 'relu' and 'model.pt' are such expressions. None of them calls
# anything, or assigns to anything.
_VALUES = (ast.Expression, ast.Constant, ast.List, ast.Tuple, ast.Dict, ast.Name, ast.Attribute, ast.Load)
_ARITHMETIC = (ast.BinOp, ast.UnaryOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.USub)

WITHHELD = "<a setting that is code>"  # a SyntaxError to `eval`


def is_code(text: str | bytes) -> bool:
    """Whether `eval(text)` could do more than work out a value."""
    if isinstance(text, bytes):
        return True
    try:
        with warnings.catch_warnings(action="ignore"):  # a path with backslashes draws some
            tree = ast.parse(text.lstrip(" \t"), mode="eval")  # as `eval` strips it
    except SyntaxError, ValueError:
        return False
    except RecursionError, MemoryError:
        return True
    return not all(isinstance(node, _VALUES + _ARITHMETIC) for node in ast.walk(tree))


def without_code(value: Any) -> Any:
    """A copy of the settings in which `WITHHELD` stands for each text that is code.

    Such a text is no reason to refuse the checkpoint: it may be a folder named `run(1)`, which no builder reads.
    """
    if isinstance(value, str | bytes):
        return WITHHELD if is_code(value) else value
    if isinstance(value, Namespace):
        return Namespace(**without_code(vars(value)))
    if isinstance(value, dict):
        return {key: without_code(member) for key, member in value.items()}
    if isinstance(value, list | tuple | set):
        return type(value)(map(without_code, value))
    return value
