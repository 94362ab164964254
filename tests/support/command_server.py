"""Stand-ins for the installed commands that start at once, for tests in which a shell or torchrun starts them.

Importing torch and fairseq takes seconds, and a recipe starts dozens of commands. Each stand-in is a small client. It
hands its arguments, environment, folder and standard streams to a server that has imported those libraries, but not
the plugin. The server forks, and runs the command's real entry point in the new process, which dies with its client.
"""

import contextlib
import gc
import importlib
import json
import logging
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from pathlib import Path

import commands  # noqa: F401  (it sets what multiprocessing's fork server imports)

ENTRY_POINTS = {
    "multiref": "fairseq_multiref.cli.main:main",
    "fairseq-train": "fairseq_cli.train:cli_main",
    "fairseq-hydra-train": "fairseq_cli.hydra_train:cli_main",
    "fairseq-generate": "fairseq_cli.generate:cli_main",
    "fairseq-interactive": "fairseq_cli.interactive:cli_main",
    "torchrun": "torch.distributed.run:main",
    "run-python": f"{__name__}:_run_python",
}
_CLIENT = """
import json, os, socket, sys
connection = socket.socket(socket.AF_UNIX)
connection.connect(os.path.join(os.path.dirname(sys.argv[0]), "socket"))
socket.send_fds(connection, [b" "], [0, 1, 2])
connection.sendall(json.dumps([sys.argv, dict(os.environ), os.getcwd()]).encode() + b"\\n")
status = connection.recv(1)
sys.exit(status[0] if status else 1)
"""


def _run_python():
    """`run-python CODE ARGUMENT...` is `python -c CODE ARGUMENT...`."""
    exec(sys.argv.pop(1), {"__name__": "__main__"})


def _die_with_client(connection):
    connection.recv(1)
    os.kill(os.getpid(), signal.SIGKILL)


def _become_client(connection):
    _, streams, _, _ = socket.recv_fds(connection, 1, 3)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    sys.argv, environment, folder = json.loads(connection.makefile("rb").readline())
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
    sys.stdout.reconfigure(line_buffering=True)
    threading.Thread(target=_die_with_client, args=(connection,), daemon=True).start()


def _run_command():
    """Returns the exit status."""
    name = Path(sys.argv[0]).name
    if name not in ("fairseq-generate", "fairseq-interactive"):  # the others set up logging before fairseq's import can
        logging.root.handlers.clear()
        logging.root.setLevel(logging.WARNING)
    module, function = ENTRY_POINTS[name].split(":")
    try:
        sys.exit(getattr(importlib.import_module(module), function)())
    except SystemExit as stop:
        if isinstance(stop.code, str):
            print(stop.code, file=sys.stderr)
            return 1
        return stop.code or 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
        return 1


def _serve(listener):
    importlib.import_module("torch.distributed.run")
    multiprocessing.set_start_method(None, force=True)  # the platform's own again, for the commands' data loaders
    gc.freeze()  # or each command's collector would walk, and so copy, all that is imported
    while True:
        connection, _ = listener.accept()
        if os.fork() == 0:
            try:
                _become_client(connection)
                status = _run_command()
                for worker in multiprocessing.active_children():  # as at a normal exit
                    worker.kill()
                sys.stdout.flush()
                sys.stderr.flush()
                connection.send(bytes([status % 256]))
            finally:
                os._exit(0)
        connection.close()
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG) != (0, 0):  # collects the commands that have ended
                pass


@contextlib.contextmanager
def serving_commands():
    """Yields a folder with the stand-ins, to put first on the PATH."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        for name in ENTRY_POINTS:
            Path(folder, name).write_text(f"#!{sys.executable} -IS{_CLIENT}")
            Path(folder, name).chmod(0o755)
        listener.bind(f"{folder}/socket")
        listener.listen()
        server = multiprocessing.get_context("forkserver").Process(target=_serve, args=(listener,))
        server.start()
        try:
            yield folder
        finally:
            server.kill()
            server.join()
