"""Every patch to fairseq, each with its reason. They apply once fairseq loads the plugin."""

from . import checkpoints, commands, distributed, speed, validation


def install() -> None:
    checkpoints.install()
    commands.install()
    distributed.install()
    speed.install()
    validation.install()
