"""`priorcast media-mix`: a file of sales and spend in; a folder of tables and a report out."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from priorcast.cli import options
from priorcast.errors import InputError

if TYPE_CHECKING:
    from priorcast.media.mix import MediaMix

# Each is a method of `MediaMix`.
TABLES = (
    "roas",
    "marginal_roas",
    "contributions",
    "response_curves",
    "carryover",
    "evidence",
    "next_tests",
)
BUDGET_TABLES = ("budget", "budget_gain")
REPORT = "report.html"


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "media-mix",
        help="estimate what each channel's spend returns",
        description="Write the returns, contributions, curves and best budget of the channels in "
        "FILE as tables, with one HTML report.",
        usage="%(prog)s FILE [options]",
        epilog="Example: priorcast media-mix weekly.csv --channels tv search -o mix",
    )
    add = parser.add_argument
    add("file", metavar="FILE", help="a CSV, Parquet or Excel file, or - for standard input")
    add("-o", "--output", metavar="FOLDER", help="(default: FILE's name with -media-mix)")
    add("--format", choices=("csv", "parquet", "xlsx"), default="csv", help="(default: csv)")
    add("--channels", nargs="+", metavar="NAME", help="(default: those named as spend or cost)")
    add("--controls", nargs="*", metavar="NAME", help="(default: all other columns)")
    add("--experiments", metavar="FILE", help="lift tests, in our layout or PyMC-Marketing's")
    add(
        "--roas-range",
        nargs=3,
        action="append",
        metavar=("CHANNEL", "LOW", "HIGH"),
        help="a 90%% interval that you know from elsewhere; repeat it for more channels",
    )
    add(
        "--outcome",
        choices=("revenue", "conversions"),
        help="whether sales are in the spend's currency (default: by their name, or their size)",
    )
    add("--seed", type=options.whole(0), default=0, help="of the draws (default: 0)")
    add("--weights", metavar="FILE", help="weights from 'priorcast train --backend media'")

    add = parser.add_argument_group("budget").add_argument
    add("--budget", type=float, metavar="AMOUNT", help="to split (default: today's rate of spend)")
    add(
        "--h",
        type=options.whole(),
        metavar="N",
        help="the steps that it is for (default: 13 weeks)",
    )
    add(
        "--bound",
        nargs=3,
        action="append",
        metavar=("CHANNEL", "LOW", "HIGH"),
        help="a channel's total (default: within half of today's split); repeat it for more",
    )
    options.add_file_options(parser, as_series=False)
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    stem = "" if args.file == "-" else f"{Path(args.file).stem}-"
    folder = Path(args.output or f"{stem}media-mix")
    files = {name: str(folder / f"{name}.{args.format}") for name in (*TABLES, *BUDGET_TABLES)}
    if folder.is_dir():
        options.check_outputs(
            [*files.values(), str(folder / REPORT)], [args.file, args.experiments]
        )
    elif folder.exists() or folder.suffix.lower() in (".html", f".{args.format}"):
        raise InputError(f"Cannot write into {folder}: -o names a folder, for several files.")
    if args.budget is not None and args.h is None:
        raise InputError("--budget needs --h, the number of steps that it is for.")
    mix, bounds = _estimated(args)
    allocation = mix.optimize(args.budget, args.h or mix.estimates.quarter, bounds)
    tables = [
        *(getattr(mix, name)() for name in TABLES),
        allocation.to_frame(),
        allocation.summary(),
    ]

    from priorcast.cli.files.writing import write_table

    folder.mkdir(parents=True, exist_ok=True)
    mix.report(folder / REPORT, allocation)
    for table, name in zip(tables, files.values(), strict=True):
        write_table(table, name)
    print(mix.roas([0.1, 0.5, 0.9]).to_string(index=False, float_format="{:.3g}".format))
    print(f"\nThe tables and {REPORT} are in {folder}.")


def _estimated(args: Namespace) -> tuple["MediaMix", dict[str, tuple[float, float]]]:
    """The mix, and the bounds under its channels' names."""
    from priorcast.cli.files import media_tables
    from priorcast.cli.files.long_frame import Choices, read_history
    from priorcast.cli.files.reading import folded, read_source
    from priorcast.media.model import media_mix

    source = read_source(args.file, args.encoding, args.sheet)
    channels = media_tables.channel_columns(source, args.channels)
    target = media_tables.sales_column(source, args.target_col)
    channels = [name for name in channels if args.channels or name != target]
    choices = Choices(**{name: vars(args)[name] for name in Choices._fields if name in args})
    history = read_history(source, choices._replace(target_col=target), channels)
    tests = None
    if args.experiments:
        table = read_source(args.experiments, args.encoding)
        tests = media_tables.tests_frame(table, source, history, choices)

    def pairs(option: str, given: list[list[str]] | None) -> dict[str, tuple[float, float]]:
        try:
            numbers = {name: (float(low), float(high)) for name, low, high in given or ()}
        except ValueError as error:
            raise InputError(f"{option} takes a channel and two numbers: {error}.") from error
        return {source.find(name, option): pair for name, pair in numbers.items()}

    bounds = pairs("--bound", args.bound)
    keywords: dict[str, Any] = {f"{role}_col": n for role, n in history.columns._asdict().items()}
    keywords |= {
        "controls": args.controls and [source.find(name, "--controls") for name in args.controls],
        "roas_ranges": pairs("--roas-range", args.roas_range),
        "outcome": args.outcome or media_tables.OUTCOMES.get(folded(target)),
    }
    mix = media_mix(
        history.frame, channels, tests, seed=args.seed, weights=args.weights, **keywords
    )
    return mix, bounds
