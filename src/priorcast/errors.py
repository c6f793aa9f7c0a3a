"""What bad or unusable input raises."""


class InputError(ValueError):
    """The data, a file or an argument cannot be used. The message says which, and why."""


class UnusedCovariatesWarning(UserWarning):
    """A model was given covariates that it cannot use."""
