"""fairseq-generate with the plugin. It then also prints the seconds that guided search spent in the model."""

import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fairseq.utils import import_user_module
from fairseq_cli.generate import cli_main

seconds: list[float] = []


def timed(original: Callable[..., Any], *args: Any) -> Any:
    start = time.perf_counter()
    result = original(*args)
    seconds.append(time.perf_counter() - start)
    return result


def main() -> None:
    # As --user-dir would. fairseq refuses that option once the package has been imported in another way.
    import_user_module(Namespace(user_dir=str(Path(__file__).resolve().parents[1] / "fairseq_multiref")))
    from fairseq_multiref.compat.patching import wrap
    from fairseq_multiref.network.tree.stepper import Stepper

    wrap(Stepper, "__init__", timed)  # the encoder
    wrap(Stepper, "extend", timed)
    cli_main()
    print(f"seconds in the model: {sum(seconds)}")


if __name__ == "__main__":
    main()
