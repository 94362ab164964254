"""The one error that users are meant to see."""


class InputError(Exception):
    """A fault in the user's files or options. Commands print it as one line, without a traceback."""
