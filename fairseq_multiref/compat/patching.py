"""The means of patching."""

import functools
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any


def wrap(owner: object, name: str, wrapper: Callable[..., Any]) -> None:
    """Replace `owner.name` with `wrapper`, which gets the original as its first argument."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def patched(*args: Any, **kwargs: Any) -> Any:
        return wrapper(original, *args, **kwargs)

    setattr(owner, name, patched)


def command(name: str) -> ModuleType | None:
    """The module of a fairseq command that this process has loaded, also under `python -m`."""
    for module in map(sys.modules.get, ("__main__", f"fairseq_cli.{name}")):
        if getattr(getattr(module, "__spec__", None), "name", None) == f"fairseq_cli.{name}":
            return module
    return None
