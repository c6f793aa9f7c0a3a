"""`priorcast forecast`: a file in; a table of intervals, paths, totals or parts out."""

from argparse import Namespace
from typing import Any

from priorcast.backends import MODEL_NAMES
from priorcast.cli import answers, options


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
    add("--save", metavar="FILE", help="keep the forecast, for 'priorcast show' and 'score'")
    answers.add_result_options(parser)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    answers.check_result_options(args)
    outputs = [args.output, args.plot, args.save]
    options.check_outputs(outputs, [args.file, args.future, args.weights])
    from priorcast.cli.files.writing import check_formats, write_figure, write_table

    check_formats(args.output, args.plot)
    frame, keywords = options.read_data(args, future=args.future, sums=args.sums or ())
    levels = keywords.pop("sums", keywords.get("groups", []))

    from priorcast.api import forecast

    model = options.chosen_models([args.model], args)[args.model]
    result = forecast(frame, args.h, model=model, **keywords)
    options.report_failures(result.failures)
    table = answers.table(result, levels, args)
    if args.save:
        result.save(args.save)
    if args.plot:
        write_figure(answers.figure(result, args), args.plot)
    write_table(table, args.output)
