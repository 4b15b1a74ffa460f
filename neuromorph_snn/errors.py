"""The base of every error about a user's input."""


class InputError(ValueError):
    """A file, table or setting cannot be used. The message says why."""
