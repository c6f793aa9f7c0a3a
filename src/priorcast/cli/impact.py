"""`priorcast impact`: what a launch did; or, beforehand, how large it must be to show."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from priorcast.cli import effects, options
from priorcast.errors import InputError
from priorcast.limits import MOST_STEPS_AHEAD

if TYPE_CHECKING:
    import pandas as pd


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "impact",
        help="what a launch or a campaign did",
        description="What the treated series did from the start on, less what they would have "
        "done. All other series in FILE are controls.",
        usage="%(prog)s FILE (--start TIME | --detectable N) [--treated ID ...] [options]",
        epilog="Example: priorcast impact sales.csv --start 2025-03-01 --treated north --summary",
    )
    parser.add_argument("file", metavar="FILE", help="a CSV, Parquet or Excel file, or -")
    launch = parser.add_argument_group("the launch")
    either = launch.add_mutually_exclusive_group(required=True).add_argument
    either("--start", metavar="TIME", help="the first time that it could have touched")
    either(
        "--detectable",
        type=options.whole(most=MOST_STEPS_AHEAD),
        metavar="N",
        help="it is yet to come: write the smallest lift that N steps could show",
    )
    add = launch.add_argument
    add("--treated", nargs="+", metavar="ID", help="the series that got it")
    add("--end", metavar="TIME", help="the last time to count (default: the file's last)")
    add("--known", nargs="+", default=[], metavar="NAME", help="covariates that it cannot change")
    options.add_output_option(parser)
    options.add_file_options(parser)
    options.add_series_options(parser, forecasts=False)
    instead = effects.add_result_options(parser).add_argument
    instead("--placebo", action="store_true", help="write the effects of made-up earlier launches")
    instead("--controls", action="store_true", help="write the controls' weights")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    unused = [
        n for n in ("end", "plot", "summary", "total", "placebo", "controls") if vars(args)[n]
    ]
    if args.detectable and unused:
        raise InputError(f"--{unused[0]} needs a launch that has happened, and its --start.")
    effects.check_files(args, [])
    frame, keywords = options.read_data(args, known=args.known)
    ids = frame[keywords["id_col"]].unique() if keywords["id_col"] in frame else ()
    spelled = {str(one): one for one in ids}
    treated = args.treated and [spelled.get(name, name) for name in args.treated]

    from priorcast.causal.launches.impact import detectable_effect, impact
    from priorcast.cli.files.writing import write_table

    keywords |= {"treated": treated, "seed": args.seed}
    if args.detectable:
        table = detectable_effect(frame, args.detectable, level=args.level[0], **keywords)
        return write_table(table, args.output)
    start, end = (_time(name, frame[keywords["time_col"]], args) for name in ("start", "end"))
    effect = impact(frame, start, end=end, **keywords)
    table = effect.placebo(args.level[0]) if args.placebo else None
    effects.write(effect, args, effect.controls() if args.controls else table)


def _time(option: str, times: "pd.Series", args: Namespace) -> Any:
    """An option's text as a time like the file's."""
    import pandas as pd

    from priorcast.frames.dates import parse_dates

    if (text := vars(args)[option]) is None:
        return None
    if times.dtype.kind in "iu" and text.removeprefix("-").isdecimal():
        return int(text)
    text = f"{text}-01-01" if text.isdecimal() and len(text) == len("YYYY") else text
    return parse_dates(pd.Series([text], name=f"--{option}"), args.date_order, args.timezone)[0]
