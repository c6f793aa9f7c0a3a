"""`priorcast show`: the tables and plots of a saved forecast."""

from argparse import Namespace
from typing import Any

from priorcast.cli import answers, options


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "show",
        help="write the tables and plots of a saved forecast",
        description="Answer from a saved forecast, as 'priorcast forecast' would have.",
        epilog="Example: priorcast show march.priorcast --total month",
    )
    parser.add_argument("saved", metavar="FORECAST", help=answers.SAVED)
    options.add_output_option(parser)
    answers.add_result_options(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    answers.check_result_options(args)
    result = answers.saved_forecast(args)
    from priorcast.cli.files.writing import write_figure, write_table

    table = answers.table(result, args.sums or [*(result.panel.groups or ())[1:]], args)
    if args.plot:
        write_figure(answers.figure(result, args), args.plot)
    write_table(table, args.output)
