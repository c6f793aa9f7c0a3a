"""The error that bad input raises."""


class InputError(ValueError):
    """The data, a file or an argument cannot be used. The message says which, and why."""
