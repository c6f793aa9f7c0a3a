"""What bad or unusable input raises."""

from typing import Any


class InputError(ValueError):
    """The data, a file or an argument cannot be used. The message says which, and why."""

    def __reduce__(self) -> tuple[Any, ...]:  # to leave a worker process, the message is enough
        return InputError, self.args


class UnusedCovariatesWarning(UserWarning):
    """A model was given covariates that it cannot use."""


def quoted(value: Any) -> str:
    """An id or a time, as it should appear in a message."""
    if isinstance(value, str):
        return repr(str(value))
    return str(value).removesuffix(" 00:00:00")
