import os
import subprocess

import pytest
from command_server import serving_commands
from commands import BIN, LOOPBACK, Result


@pytest.fixture(scope="session")
def quick_environment():
    """Gives the current environment, but with commands that start without their slow imports."""
    with serving_commands() as folder:
        yield lambda: os.environ | LOOPBACK | {"PATH": f"{folder}:{BIN}:{os.environ['PATH']}"}


@pytest.fixture(scope="session")
def shell(quick_environment):
    """Runs a command line in that environment."""

    def run(*line, check=True, **options):
        done = subprocess.run(
            list(map(str, line)), env=quick_environment(), capture_output=True, text=True, timeout=300, **options
        )
        assert not check or done.returncode == 0, done.stdout[-2000:] + done.stderr
        return Result(done.returncode, done.stdout, done.stderr)

    return run


@pytest.fixture(scope="session")
def torchrun(shell):
    """Runs a command line in two processes."""
    launch = ["torchrun", "--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    return lambda *line: shell(*launch, "--local-addr=127.0.0.1", "--no-python", *line)
