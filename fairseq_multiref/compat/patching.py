"""Helpers for patching fairseq."""

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def wrap(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    """Replaces the function `name` of a module or class with `wrapper`, whose first argument is the original."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def patched(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, patched)


def command(name: str) -> ModuleType | None:
    """The module of the command fairseq-NAME, or None if this process has not loaded it."""
    module_name = f"fairseq_cli.{name}"
    for key in ("__main__", module_name):  # under `python -m`, it is __main__
        spec = getattr(sys.modules.get(key), "__spec__", None)
        if spec is not None and spec.name == module_name:
            return sys.modules[key]
    return None
