"""Ctrl-C, `kill` and a closed terminal end a command quietly, once it has removed its temporary files."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


class Stopped(SystemExit):
    """Unwinds the stack, and ends the program without a traceback."""


class _Handler:
    """Raises `Stopped` on a signal, and remembers the signals that came."""

    def __init__(self) -> None:
        self.received: list[int] = []

    def __call__(self, number: int, frame: FrameType | None) -> None:
        self.received.append(number)
        if not isinstance(sys.exception(), Stopped):  # a second Ctrl-C must not interrupt the cleaning up
            raise Stopped(128 + number)


def _hold_signals() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, _SIGNALS)


def _release_signals() -> None:
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _SIGNALS)


def _start_worker() -> None:
    """A worker has nothing to clean up, so a signal may simply end it."""
    for number in _SIGNALS:
        if isinstance(signal.getsignal(number), _Handler):
            signal.signal(number, signal.SIG_DFL)
    _release_signals()


# Python forgets a handled signal that reaches a child just after its fork, and the parent would wait for it forever.
# So signals are held during a fork, until the child has its default handlers back.
os.register_at_fork(before=_hold_signals, after_in_parent=_release_signals, after_in_child=_start_worker)


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Within the block, a signal unwinds the stack and exits with 128 plus its number, as shells expect."""
    handler = _Handler()
    previous = {}
    for number in _SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # an ignored signal, as under nohup, stays ignored
            previous[number] = signal.signal(number, handler)
    try:
        yield
    except Exception:
        if handler.received:  # an interrupted import, or other compiled code, may raise an error of its own instead
            raise Stopped(128 + handler.received[0]) from None
        raise
    finally:
        for number, earlier in previous.items():
            signal.signal(number, earlier)
