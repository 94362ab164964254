"""Every patch to fairseq, each with its reason. They apply once fairseq loads the plugin."""

from . import (
    arguments,
    checkpoints,
    commands,
    distributed,
    launching,
    memory,
    resuming,
    schedule,
    speed,
    stages,
    validation,
)


def install() -> None:
    """Apply all patches. Only `tasks` calls this, which is what fairseq imports for `--user-dir`."""
    arguments.install()
    checkpoints.install()
    commands.install()
    distributed.install()
    launching.install()
    memory.install()
    resuming.install()
    schedule.install()
    speed.install()
    stages.install()
    validation.install()
