"""A training recipe: the shipped one, with a user's changes on top."""

import tomllib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pandas.tseries.frequencies import to_offset

from priorcast.errors import InputError
from priorcast.prior.settings import PriorSettings
from priorcast.series.network import NetworkSize

SHIPPED_RECIPE = Path(__file__).with_name("series.toml")


@dataclass(frozen=True)
class TrainingConfig:
    seed: int
    steps: int
    batches_per_step: int
    tokens_per_batch: int
    learning_rate: float
    weight_decay: float
    copula_weight: float
    network: NetworkSize
    prior: PriorSettings
    frequencies: dict[str, float]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"prior": self.prior._asdict()}


def load_config(path: str | Path | None = None, **changes: Any) -> TrainingConfig:
    """The shipped recipe, changed by the TOML file at `path` and then by `changes`.

    `[network]` and `[prior]` change key by key; `[frequencies]` replaces the whole mix.
    """
    recipe = tomllib.loads(SHIPPED_RECIPE.read_text())
    recipe["prior"] = PriorSettings()._asdict() | recipe["prior"]
    if path is not None:
        try:
            changes = tomllib.loads(Path(path).read_text("utf-8-sig")) | changes
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not valid TOML: {error}") from error
    if "frequencies" in changes:
        recipe["frequencies"] = _frequency_mix(changes.pop("frequencies"))
    _apply(recipe, changes, "")
    network, prior = NetworkSize(**recipe.pop("network")), PriorSettings(**recipe.pop("prior"))
    if network.width % network.heads:
        raise InputError("network.width must be a multiple of network.heads.")
    return TrainingConfig(**recipe, network=network, prior=prior.checked())


def _apply(recipe: dict[str, Any], changes: dict[str, Any], table: str) -> None:
    for key, value in changes.items():
        if key not in recipe:
            raise InputError(f"Unknown setting {table}{key}. Choose from: {', '.join(recipe)}.")
        kind = type(recipe[key])
        if kind is dict:
            if not isinstance(value, dict):
                raise InputError(f"{key} must be a table, written [{key}].")
            _apply(recipe[key], value, f"{key}.")
            continue
        least = 1 if kind is int and key != "seed" else 0
        if type(value) not in (int, kind) or not value >= least:
            noun = "a whole number" if kind is int else "a number"
            raise InputError(f"{table}{key} must be {noun}, {least} or more; got {value!r}.")
        recipe[key] = kind(value)


def _frequency_mix(shares: Any) -> dict[str, float]:
    if not isinstance(shares, dict) or not shares:
        raise InputError("[frequencies] must give a share for at least one frequency.")
    for freq, share in shares.items():
        try:
            to_offset(freq)
        except ValueError as error:
            raise InputError(f"[frequencies]: {freq!r} is not a pandas frequency.") from error
        if type(share) not in (int, float) or not share > 0:
            raise InputError(f"frequencies.{freq} must be a positive number; got {share!r}.")
    return {freq: float(share) for freq, share in shares.items()}
