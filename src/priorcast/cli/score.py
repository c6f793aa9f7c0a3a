"""`priorcast score`: a saved forecast, held against what happened."""

from argparse import Namespace
from typing import Any

from priorcast.cli import answers, options


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "score",
        help="hold a saved forecast against what happened",
        description="Write the error, PIT and anomaly flag of each value within the horizon.",
        usage="%(prog)s FORECAST ACTUALS [options]",
        epilog="Example: priorcast score march.priorcast sales.csv --plot check.png",
    )
    add = parser.add_argument
    add("saved", metavar="FORECAST", help=answers.SAVED)
    add("file", metavar="ACTUALS", help="a file like the history; other times are passed over")
    options.add_output_option(parser)
    add(
        "--false-alarms",
        type=float,
        default=0.01,
        metavar="SHARE",
        help="of the values, that are flagged when nothing is unusual (default: 0.01)",
    )
    answers.add_plot_options(parser)
    options.add_file_options(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    result = answers.saved_forecast(args, args.file)
    from priorcast.cli.files.writing import write_figure, write_table

    actuals = options.read_actuals(args, result.panel.columns)
    table = result.score(actuals, args.false_alarms)
    if args.plot:
        drawn: dict[str, Any] = dict.fromkeys(args.draw, True)
        chart = result.plot(paths=0, actuals=actuals, false_alarms=args.false_alarms, **drawn)
        write_figure(chart, args.plot)
    write_table(table, args.output)
