"""The old name of `network.loading`."""

from pathlib import Path
from typing import Any

from .. import loading


def load_model(path: str | Path) -> tuple[Any, Any]:
    loaded = loading.load_model(path)
    return loaded, loaded.model
