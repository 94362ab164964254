"""Ctrl-C, `kill` and a closed terminal end a command quietly, once it has removed its temporary files."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


class Stopped(SystemExit):
    """Worker processes inherit the signal handler, and this kind of exception ends them without a traceback."""


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Within the block, a signal unwinds the stack and exits with 128 plus its number, as shells expect."""
    received: list[int] = []

    def stop(number: int, frame: FrameType | None) -> None:
        received.append(number)
        if not isinstance(sys.exception(), Stopped):  # a second Ctrl-C must not interrupt the cleaning up
            raise Stopped(128 + number)

    previous = {
        number: signal.signal(number, stop)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield
    except Exception:
        if received:  # an interrupted import, or other compiled code, may raise an error of its own in its place
            raise Stopped(128 + received[0]) from None
        raise
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
