"""Options that several commands share, and what they stand for."""

import warnings
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from priorcast.backends import MODEL_NAMES, RELATED, backend_of, resolve_model
from priorcast.errors import InputError
from priorcast.limits import MOST_STEPS_AHEAD

if TYPE_CHECKING:
    import pandas as pd

    from priorcast.data.panel import Columns
    from priorcast.frames.failures import Failures


def whole(least: int = 1, most: int | None = None) -> Callable[[str], int]:
    """An argparse type for whole numbers in a range."""

    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"{text!r} is not a whole number, {least} or more")
        if most is not None and int(text) > most:
            raise ArgumentTypeError(f"{text} is past the limit of {most:,}")
        return int(text)

    return parse


def level_columns(text: str) -> list[str]:
    """An argparse type for a level: names with commas between."""
    return [name.strip() for name in text.split(",")]


def add_data_options(parser: ArgumentParser) -> None:
    """FILE, the horizon, the output, and how to read the file and its series."""
    add = parser.add_argument
    add("file", metavar="FILE", help="a CSV, Parquet or Excel file, or - for standard input")
    add(
        "--h",
        "--horizon",
        type=whole(most=MOST_STEPS_AHEAD),
        required=True,
        metavar="N",
        help="steps to forecast",
    )
    add_output_option(parser)
    add_file_options(parser)
    add_series_options(parser)


def add_output_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="write a .csv, .tsv, .parquet or .xlsx file (default: CSV on standard output)",
    )


def add_file_options(parser: ArgumentParser, as_series: bool = True) -> None:
    """How to read FILE. `as_series` lets it be a wide file, or a log."""
    add = parser.add_argument_group("columns (only where the roles are not clear)").add_argument
    add(
        "--time-col",
        metavar="NAME",
        action="append",
        help="the dates, or integer times; repeat it for parts such as year and month",
    )
    add("--target-col", metavar="NAME", help="the values to forecast")
    add(
        "--id-col",
        metavar="NAME",
        action="append",
        help="what tells the series apart; repeat it to combine columns",
    )
    if as_series:
        add("--wide", action="store_true", help="each column beside the time is a series")

    add = parser.add_argument_group("spelling (only where the file is ambiguous)").add_argument
    add(
        "--date-order",
        choices=("dmy", "mdy", "ymd"),
        help="whether 01/02/2024 is 1 February or 2 January",
    )
    add("--decimal", choices=("point", "comma"), help="the decimal mark")
    add("--timezone", metavar="ZONE", help="the local clock, such as Europe/Berlin")
    add("--encoding", metavar="NAME", help="such as cp1251 (default: UTF-8, or as Excel saves)")
    add("--sheet", metavar="NAME", help="the Excel sheet, if several hold data")
    if as_series:
        add = parser.add_argument_group("a log of events").add_argument
        add("--resample", metavar="FREQ", help="add up the rows by periods such as D, W or MS")
        add(
            "--how",
            choices=("sum", "count", "mean", "median", "min", "max", "first", "last"),
            help="what --resample takes of each period's values (default: sum)",
        )


def add_series_options(parser: ArgumentParser, forecasts: bool = True) -> None:
    """Without `forecasts`, only those about time."""
    add = parser.add_argument_group("series").add_argument
    add("--freq", help="a pandas frequency such as h, D, B, W, MS or QE (default: inferred)")
    add(
        "--absent",
        choices=("zero", "missing"),
        help="what a time with no row means (default: missing, unless it looks like no sale)",
    )
    add(
        "--season-length",
        type=float,
        nargs="+",
        metavar="STEPS",
        help="up to three periods; 1 for none (default: found)",
    )
    add("--holidays", metavar="PLACE", help="use the public holidays of a place like DE or US-CA")
    if not forecasts:
        return
    add(
        "--bounds",
        type=_bound,
        nargs=2,
        metavar=("LOWER", "UPPER"),
        help="'none' leaves a side open (default: not below 0 if the series never was)",
    )
    add(
        "--on-error",
        choices=("raise", "skip"),
        default="raise",
        help="skip goes on without the bad series and lists them (default: raise)",
    )
    add(
        "--groups",
        type=level_columns,
        nargs="*",
        metavar="LEVEL",
        help="relate the series, by levels such as: state state,store (none: just their total)",
    )


def add_network_options(parser: ArgumentParser) -> None:
    parser.add_argument("--weights", metavar="FILE", help="weights from 'priorcast train'")
    parser.add_argument("--device", help="where the network runs, such as cuda (default: cpu)")


def read_data(
    args: Namespace,
    future: str | None = None,
    known: Sequence[str] = (),
    sums: Sequence[list[str]] = (),
) -> tuple["pd.DataFrame", dict[str, Any]]:
    """The long frame in FILE, and the keywords to pass with it to `forecast` or `backtest`.

    The keywords hold "future" if that file is given, and "known" and "sums" if those names are.
    """
    from priorcast.cli.files.loading import load_data

    return load_data(args, future, known, sums)


def read_actuals(args: Namespace, like: "Columns") -> "pd.DataFrame":
    """The main columns of FILE, named as in `like`. Columns of those names need no option."""
    from priorcast.cli.files.loading import load_actuals

    return load_actuals(args, like)


def chosen_models(names: Sequence[str], args: Namespace) -> dict[str, Any]:
    """The models of these names, with --weights and --device applied to the built-in ones."""
    weights = {} if args.weights is None else {backend_of(args.weights): args.weights}
    if RELATED in weights and args.groups is None:
        raise InputError(f"{args.weights} holds related weights, which need --groups.")
    users = MODEL_NAMES if RELATED in weights else ("auto", *weights)
    if weights and not ({*weights} <= {*MODEL_NAMES, RELATED} and {*users} & {*names}):
        raise InputError(
            f"{args.weights} holds {next(iter(weights))} weights, which --model {' '.join(names)} "
            "cannot use."
        )
    return {
        name: resolve_model(name, weights, args.device or "cpu") if name in MODEL_NAMES else name
        for name in names
    }


def report_failures(failures: "Failures") -> None:
    for cause in failures.values():
        warnings.warn(f"Skipped a series. {cause}", stacklevel=1)


def check_outputs(outputs: Sequence[str | None], inputs: Sequence[str | None]) -> None:
    """Refuse, before any work, outputs that cannot be written or would replace another file."""
    taken = [Path(name).resolve() for name in inputs if name and name != "-"]
    for name in outputs:
        if name is None or name == "-":
            continue
        path = Path(name).resolve()
        if path.is_dir():
            raise InputError(f"Cannot write {name}: it is a folder. Name a file.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {name}: there is no folder {Path(name).parent}.")
        if path in taken or any(_same_file(path, other) for other in taken):
            raise InputError(f"Cannot write {name}: this command also uses it. Name another file.")
        taken.append(path)


def _same_file(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)


def _bound(text: str) -> float | None:
    try:
        return None if text.lower() == "none" else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is neither a number nor 'none'") from None
