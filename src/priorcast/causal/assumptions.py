"""What a user may state that the data cannot show."""

from collections.abc import Hashable, Mapping
from typing import Any

from priorcast.errors import InputError

CONFOUNDING = ("possible", "none")


def may_be_confounded(confounding: Any) -> bool:
    if not isinstance(confounding, str) or confounding not in CONFOUNDING:
        raise InputError(f"confounding must be 'possible' or 'none'; got {confounding!r}.")
    return confounding == "possible"


def checked_signs(signs: Any, covariates: list[Hashable]) -> dict[Hashable, int]:
    if signs is None:
        return {}
    if not isinstance(signs, Mapping):
        raise InputError(f"signs must be a dict such as {{'price': -1}}; got {signs!r}.")
    for name, sign in signs.items():
        if name not in covariates:
            raise InputError(f"signs names {name!r}, but the plans have {covariates}.")
        if isinstance(sign, bool) or sign not in (-1, 1):
            raise InputError(f"The sign of {name!r} must be 1 or -1; got {sign!r}.")
    return {name: int(sign) for name, sign in signs.items()}
