"""From a command's arguments to the frames in its files."""

from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import pandas as pd

from priorcast.cli.files.long_frame import Choices, future_frame, read_history
from priorcast.cli.files.reading import read_source
from priorcast.cli.files.roles import time_of_day
from priorcast.data.hierarchy import JOINT
from priorcast.data.panel import Columns
from priorcast.errors import InputError
from priorcast.frames.resampling import resample

PASSED_ON = ("freq", "absent", "season_length", "bounds", "holidays", "on_error")


def load_data(
    args: Namespace, future: str | None, known: Sequence[str], sums: Sequence[list[str]]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    if args.file == future == "-":
        raise InputError("Standard input can hold the history or the future, not both.")
    choices = _choices(args)
    source = read_source(args.file, args.encoding, args.sheet)
    ahead = None if future is None else read_source(future, args.encoding)
    covariates = [source.find(name, "--known") for name in known]
    levels = {
        option: [[source.find(name, f"--{option}") for name in level] for level in given]
        for option, given in {"groups": vars(args).get("groups"), "sums": sums or None}.items()
        if given is not None
    }
    labels = [name for own in levels.values() for level in own for name in level]
    choices = choices._replace(labels=list(dict.fromkeys(labels)))
    history = read_history(source, choices, covariates, ahead)
    frame, columns = history.frame, history.columns
    keywords = _column_keywords(columns) | levels
    keywords |= {name: getattr(args, name) for name in PASSED_ON if name in args}
    keywords["freq"] = choices.resample or choices.freq
    if ahead is not None:
        keywords["future"] = future_frame(ahead, history, choices)
    if do := vars(args).get("do"):  # a second future
        keywords["do"] = future_frame(read_source(do, args.encoding), history, choices)
    if known:
        keywords["known"] = covariates
    del source, history  # a log's cells are large
    return _resampled(frame, columns, choices), keywords


def load_actuals(args: Namespace, like: Columns) -> pd.DataFrame:
    choices, source = _choices(args), read_source(args.file, args.encoding, args.sheet)
    time, target, ids = str(like.time), str(like.target), str(like.id).split(JOINT)
    if not choices.wide:
        choices = choices._replace(
            target_col=choices.target_col or (target if source.matching(target) else None),
            id_col=choices.id_col or (ids if all(map(source.matching, ids)) else None),
        )
    if not choices.time_col and (found := source.matching(time)):
        choices = choices._replace(time_col=[found[0], *time_of_day(source.cells, found[0])])
    frame, columns, *_ = read_history(source, choices)
    frame = _resampled(frame, columns, choices)
    names = {own: name for own, name in zip(columns, like, strict=True) if own in frame.columns}
    return frame[list(names)].rename(columns=names)


def _choices(args: Namespace) -> Choices:
    choices = Choices(**{name: vars(args)[name] for name in Choices._fields if name in args})
    if choices.resample and (choices.freq or getattr(args, "absent", None)):
        raise InputError("--resample sets the steps and their zeros, so drop --freq and --absent.")
    if choices.how and not choices.resample:
        raise InputError("--how needs --resample.")
    return choices


def _column_keywords(columns: Columns) -> dict[str, Any]:
    return {f"{role}_col": name for role, name in columns._asdict().items()}


def _resampled(frame: pd.DataFrame, columns: Columns, choices: Choices) -> pd.DataFrame:
    if choices.resample is None:
        return frame
    return resample(frame, choices.resample, choices.how or "sum", **_column_keywords(columns))
