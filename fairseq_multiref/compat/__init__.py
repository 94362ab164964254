"""Every patch to fairseq, each with its reason. They apply once fairseq loads the plugin."""

from . import checkpoints, commands, distributed, schedule, speed, stages, validation


def install() -> None:
    checkpoints.install()
    commands.install()
    distributed.install()
    schedule.install()
    speed.install()
    stages.install()
    validation.install()
