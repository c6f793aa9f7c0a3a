"""What `forecast` and `show` write of a forecast: intervals, paths, totals or an explanation."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from priorcast.cli import options
from priorcast.errors import InputError

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from priorcast.results.forecast import Forecast

SAVED = "a file from 'priorcast forecast --save'"
HORIZON = "horizon"
TOTALS = (HORIZON, "running", "hour", "day", "week", "month", "quarter", "year")


def add_result_options(parser: ArgumentParser) -> None:
    result = parser.add_argument_group("result (default: mean, median and intervals)")
    add = result.add_argument
    add(
        "--level",
        type=float,
        nargs="+",
        default=[80, 95],
        metavar="PERCENT",
        help="the intervals in the table and the plot (default: 80 95)",
    )
    instead = result.add_mutually_exclusive_group().add_argument
    instead("--quantiles", type=float, nargs="+", metavar="Q", help="write these quantiles instead")
    instead("--paths", type=options.whole(), metavar="N", help="write N joint sample paths instead")
    instead("--explain", action="store_true", help="write parts that add up to the median")
    instead("--drivers", action="store_true", help="write the seasons and covariates that it used")
    totals = result.add_mutually_exclusive_group().add_argument
    totals(
        "--total",
        nargs="?",
        const=HORIZON,
        choices=TOTALS,
        metavar="BY",
        help=f"write the mean and deciles, or --quantiles, of totals by: {', '.join(TOTALS)}",
    )
    totals(
        "--lead-time",
        metavar="N",
        help="as --total, over the first N steps; or name a column with each series' own N",
    )
    add(
        "--sums",
        type=options.level_columns,
        nargs="*",
        metavar="LEVEL",
        help="add rows for the total and for these levels (default: those of --groups)",
    )
    add("--seed", type=options.whole(0), default=0, help="of paths and totals (default: 0)")
    add_plot_options(result)


def add_plot_options(group: Any) -> None:
    add = group.add_argument
    add("--plot", metavar="FILE", help="draw the first six series: .png, .svg or .pdf")
    add("--draw", nargs="+", choices=("mean", "events"), default=(), help="add these to the plot")


def check_result_options(args: Namespace) -> None:
    for other in ("paths", "explain", "drivers"):
        if (args.total or args.lead_time) and getattr(args, other):
            raise InputError(f"argument --{other}: not allowed with --total or --lead-time.")


def saved_forecast(args: Namespace, *inputs: str) -> "Forecast":
    """The forecast, giving pandas frames whichever library made it."""
    options.check_outputs([args.output, args.plot], [args.saved, *inputs])
    from priorcast.cli.files.writing import check_formats
    from priorcast.frames.kinds import PANDAS
    from priorcast.loading import load

    check_formats(args.output, args.plot)
    return replace(load(args.saved), kind=PANDAS)


def figure(result: "Forecast", args: Namespace) -> "Figure":
    if args.explain or args.drivers:
        return result.plot_explanation()
    return result.plot(level=args.level, mean="mean" in args.draw, events="events" in args.draw)


def table(result: "Forecast", levels: list[Any], args: Namespace) -> "pd.DataFrame":
    """With --sums: the total, each of `levels`, then the series, told apart by a first column."""
    if args.sums is None:
        return _answer(result, args)
    import pandas as pd

    from priorcast.data.hierarchy import SERIES, level_name
    from priorcast.frames.result_frames import result_frame

    levels = [[], *levels]
    forecasts = {level_name(tuple(by)): result.aggregate(by) for by in levels}
    tables = {name: _answer(one, args) for name, one in (forecasts | {SERIES: result}).items()}
    whole = pd.concat(tables).astype({result.panel.columns.id: str})
    columns = [(name, column.array) for name, column in whole.items()]
    return result_frame([("level", whole.index.get_level_values(0)), *columns])


def _answer(result: "Forecast", args: Namespace) -> "pd.DataFrame":
    if args.paths:
        return result.simulate(args.paths, args.seed)
    if args.explain or args.drivers:
        return result.explain() if args.explain else result.drivers()
    if args.total or args.lead_time:
        by = None if args.total == HORIZON else args.total
        levels: dict[str, Any] = {"levels": args.quantiles} if args.quantiles else {}
        lead_time = args.lead_time and _lead_time(result, args.lead_time)
        return result.total(by, seed=args.seed, lead_time=lead_time, **levels)
    return result.quantiles(args.quantiles) if args.quantiles else result.to_frame(args.level)


def _lead_time(result: "Forecast", given: str) -> Any:
    if given.isdecimal():
        return int(given)
    for name, steps in result.panel.labels.items():
        if str(name).casefold() == given.casefold():
            return dict(zip(result.ids, steps, strict=True))
    raise InputError(
        f"--lead-time takes a whole number of steps, or a column with one value for each series; "
        f"got {given!r}."
    )
