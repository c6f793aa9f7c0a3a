"""`priorcast forecast`: a file in; a table of intervals, quantiles or paths out."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from priorcast.backends import MODEL_NAMES
from priorcast.cli import options

if TYPE_CHECKING:
    import pandas as pd

    from priorcast.results.forecast import Forecast


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "forecast",
        help="forecast every series in a file",
        description="Forecast every series in FILE for the N steps after its last row.",
        usage="%(prog)s FILE --h N [options]",
        epilog="Example: priorcast forecast sales.csv --h 12 -o forecast.csv --plot forecast.png",
    )
    options.add_data_options(parser)
    add = parser.add_argument
    add("--future", metavar="FILE", help="the next N values of the covariates that are known ahead")
    add("--model", choices=MODEL_NAMES, default="auto", help="(default: auto)")
    options.add_network_options(parser)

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
    add(
        "--sums",
        type=options.level_columns,
        nargs="*",
        metavar="LEVEL",
        help="add rows for the total and for these levels (default: those of --groups)",
    )
    add("--seed", type=options.whole(0), default=0, help="of the paths (default: 0)")
    add("--plot", metavar="FILE", help="draw the first six series: .png, .svg or .pdf")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    options.check_outputs([args.output, args.plot], [args.file, args.future, args.weights])
    from priorcast.cli.files.writing import check_formats, write_figure, write_table

    check_formats(args.output, args.plot)
    frame, keywords = options.read_data(args, future=args.future, sums=args.sums or ())
    levels = keywords.pop("sums", keywords.get("groups", []))

    from priorcast.api import forecast

    model = options.chosen_models([args.model], args)[args.model]
    result = forecast(frame, args.h, model=model, **keywords)
    options.report_failures(result.failures)
    table = _table(result, args) if args.sums is None else _with_sums(result, levels, args)
    if args.plot:
        write_figure(result.plot(level=args.level), args.plot)
    write_table(table, args.output)


def _table(result: "Forecast", args: Namespace) -> "pd.DataFrame":
    if args.paths:
        return result.simulate(args.paths, args.seed)
    return result.quantiles(args.quantiles) if args.quantiles else result.to_frame(args.level)


def _with_sums(result: "Forecast", levels: list[list[str]], args: Namespace) -> "pd.DataFrame":
    """The total, each level and then the series, told apart by a first column."""
    import pandas as pd

    from priorcast.data.hierarchy import SERIES, level_name
    from priorcast.frames.result_frames import result_frame

    forecasts = {level_name(tuple(by)): result.aggregate(by) for by in ([], *levels)}
    tables = {name: _table(one, args) for name, one in (forecasts | {SERIES: result}).items()}
    table = pd.concat(tables).astype({result.panel.columns.id: str})
    columns = [(name, column.array) for name, column in table.items()]
    return result_frame([("level", table.index.get_level_values(0)), *columns])
