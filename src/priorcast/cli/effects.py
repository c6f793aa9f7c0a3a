"""What `intervene` and `impact` write of an effect."""

from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING, Any

from priorcast.cli import options
from priorcast.cli.answers import HORIZON, TOTALS

if TYPE_CHECKING:
    import pandas as pd

    from priorcast.results.effect import Effect


def add_result_options(parser: ArgumentParser) -> Any:
    """Returns the group of tables that exclude each other, for a command's own."""
    result = parser.add_argument_group("result (default: the effect at each step)")
    add = result.add_argument
    add(
        "--level",
        type=float,
        nargs="+",
        default=[80, 95],
        metavar="PERCENT",
        help="the intervals (default: 80 95); a summary has the first",
    )
    add("--seed", type=options.whole(0), default=0, help="of the paths (default: 0)")
    add("--plot", metavar="FILE", help="draw the first six series: .png, .svg or .pdf")
    instead = result.add_mutually_exclusive_group()
    instead.add_argument(
        "--summary",
        action="store_true",
        help="write a row a series: the total and relative effect, and the chance of a gain",
    )
    instead.add_argument(
        "--total",
        nargs="?",
        const=HORIZON,
        choices=TOTALS,
        metavar="BY",
        help=f"write the mean and deciles of totals by: {', '.join(TOTALS)}",
    )
    return instead


def check_files(args: Namespace, inputs: list[str | None]) -> None:
    options.check_outputs([args.output, args.plot], [args.file, *inputs])
    from priorcast.cli.files.writing import check_formats

    check_formats(args.output, args.plot)


def write(effect: "Effect", args: Namespace, table: "pd.DataFrame | None" = None) -> None:
    """The plot, and `table` or else the one that the shared options ask for."""
    from priorcast.cli.files.writing import write_figure, write_table

    if args.summary:
        table = effect.summary(args.level[0])
    elif args.total:
        table = effect.total(None if args.total == HORIZON else args.total)
    elif table is None:
        table = effect.to_frame(args.level)
    if args.plot:
        write_figure(effect.plot(level=args.level), args.plot)
    write_table(table, args.output)
