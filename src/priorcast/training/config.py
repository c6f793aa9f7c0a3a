"""A training recipe: the shipped one, with a user's changes on top."""

import tomllib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pandas.tseries.frequencies import to_offset

from priorcast.backends import architecture_of
from priorcast.errors import InputError
from priorcast.prior.settings import PriorSettings, TableSettings, checked


@dataclass(frozen=True)
class TrainingConfig:
    backend: str
    seed: int
    steps: int
    batches_per_step: int
    tokens_per_batch: int
    passes: int  # over each draw
    learning_rate: float
    weight_decay: float
    network: Any  # the backend's NetworkSize or TabularSize
    prior: PriorSettings
    tables: TableSettings
    frequencies: dict[str, float]
    covariate_share: float = 0.0  # of the series network's batches

    def as_dict(self) -> dict[str, Any]:
        return asdict(self) | {"prior": self.prior._asdict(), "tables": self.tables._asdict()}


def stored_config(stored: dict[str, Any]) -> TrainingConfig:
    """A config as any release stored it. What that release did not have is switched off."""
    prior = PriorSettings(**dict.fromkeys(PriorSettings._fields, 0.0) | stored["prior"])
    tables = TableSettings(**dict.fromkeys(TableSettings._fields, 0.0) | stored["tables"])
    network = architecture_of(stored["backend"]).size(**stored["network"])
    parts: dict[str, Any] = {"passes": 1, **stored}
    parts.update(network=network, prior=prior, tables=tables)
    return TrainingConfig(**parts)


def load_config(
    backend: str,
    path: str | Path | None = None,
    base: TrainingConfig | None = None,
    **changes: Any,
) -> TrainingConfig:
    """The shipped recipe or `base`, changed by the TOML file at `path` and then by `changes`.

    `[network]`, `[prior]` and `[tables]` change key by key; `[frequencies]` replaces the whole mix.
    """
    size = architecture_of(backend).size
    recipe = tomllib.loads((Path(__file__).parent / backend / "recipe.toml").read_text())
    recipe["tables"] = TableSettings()._asdict() | recipe["tables"]
    recipe["prior"] = PriorSettings()._asdict() | recipe["prior"]
    if base is not None and base.backend == backend:
        recipe = {key: value for key, value in base.as_dict().items() if key in recipe}
    if path is not None:
        try:
            changes = tomllib.loads(Path(path).read_text("utf-8-sig")) | changes
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not valid TOML: {error}") from error
    if "frequencies" in changes:
        recipe["frequencies"] = _frequency_mix(changes.pop("frequencies"))
    _apply(recipe, changes, "")
    network = size(**recipe.pop("network"))
    for tower in ("", "deep_"):
        width, heads = (getattr(network, tower + key, 1) for key in ("width", "heads"))
        if width % heads:
            raise InputError(f"network.{tower}width must be a multiple of its {heads} heads.")
    prior = checked(PriorSettings(**recipe.pop("prior")))
    tables = checked(TableSettings(**recipe.pop("tables")))
    return TrainingConfig(backend, **recipe, network=network, prior=prior, tables=tables)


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
        least = 1 if kind is int and key not in ("seed", "deep_layers") else 0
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
