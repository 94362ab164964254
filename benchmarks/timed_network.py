"""fairseq-generate, which then also prints the seconds that guided search spent in the model."""

import time
from collections.abc import Callable
from typing import Any

from fairseq_cli.generate import cli_main

from fairseq_multiref.compat.patching import wrap
from fairseq_multiref.network.tree.stepper import Stepper

seconds: list[float] = []


def timed(original: Callable[..., Any], *args: Any) -> Any:
    start = time.perf_counter()
    result = original(*args)
    seconds.append(time.perf_counter() - start)
    return result


if __name__ == "__main__":
    wrap(Stepper, "__init__", timed)  # the encoder
    wrap(Stepper, "extend", timed)
    cli_main()
    print(f"seconds in the model: {sum(seconds)}")
