"""Mends what keeps fairseq from starting on today's Python and torch.

These faults come before fairseq loads `--user-dir`, so the plugin can't patch them. Instead, the .pth file beside this
module makes Python import it at start-up. It then does nothing until a module in `_MENDS` is imported.
"""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType, NoneType, UnionType

type Execute = Callable[[ModuleType], None]  # runs a module's code


def _without_torchscript(execute: Execute, fairseq: ModuleType) -> None:
    """fairseq decorates a few functions with `torch.jit.script`, which torch has removed. They stay plain Python."""
    from unittest.mock import patch

    with patch("torch.jit.script", lambda function: function, create=True):
        execute(fairseq)


def _with_optional_fields(execute: Execute, utils: ModuleType) -> None:
    """fairseq knows an `Optional[X]` option by its printed name, which is now `X | None`."""
    execute(utils)
    original = utils.interpret_dc_type

    def interpret_dc_type(field_type: object) -> object:
        if isinstance(field_type, UnionType) and NoneType in field_type.__args__:
            return field_type.__args__[0]
        return original(field_type)

    vars(utils).update(interpret_dc_type=interpret_dc_type)


def _without_help_check(execute: Execute, utils: ModuleType) -> None:
    """argparse now checks help texts, and one of hydra's is not a string. fairseq pins that version of hydra."""
    from unittest.mock import patch

    execute(utils)
    original = utils.get_args_parser

    def get_args_parser() -> object:
        with patch("argparse.ArgumentParser._check_help"):
            return original()

    vars(utils).update(get_args_parser=get_args_parser)


_MENDS = {
    "fairseq": _without_torchscript,
    "fairseq.dataclass.utils": _with_optional_fields,
    "hydra._internal.utils": _without_help_check,
}


class _MendingLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        _MENDS[module.__name__](super().exec_module, module)


class _MendingFinder:
    """Finds the modules in `_MENDS` as Python would, and gives them the loader that mends them."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in _MENDS:
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is not None and spec.origin is not None:
            spec.loader = _MendingLoader(name, spec.origin)
        return spec


sys.meta_path.insert(0, _MendingFinder())
