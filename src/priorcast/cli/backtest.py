"""`priorcast backtest`: a file in; scores from past origins, and a report, out."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

from priorcast.backends import MODEL_NAMES
from priorcast.cli import options
from priorcast.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from priorcast.backtesting import Backtest

PASSED_ON = ("n_windows", "step_size", "gap", "max_history", "min_history", "draws", "seed")
PLANNING = ("quantiles", "service_level")


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "backtest",
        help="score models on the past of a file",
        description="Forecast every series in FILE from past origins, and write the scores.",
        usage="%(prog)s FILE --h N [options]",
        epilog="Example: priorcast backtest sales.csv --h 12 --known price --report report.html",
    )
    options.add_data_options(parser)
    many: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
    count: dict[str, Any] = {"type": options.whole(), "metavar": "N"}
    add = parser.add_argument
    add(
        "--models",
        "--model",
        metavar="NAME",
        help=f"{', '.join(MODEL_NAMES)}, seasonal_naive, or a StatsForecast model such as AutoETS "
        "(default: auto, and in a report seasonal_naive too)",
        **many,
    )
    add("--known", metavar="NAME", help="the covariates that are known ahead", **many)
    add("--issued", metavar="FILE", help="forecasts of covariates, with a column issued_at")
    options.add_network_options(parser)

    add = parser.add_argument_group("origins").add_argument
    add(
        "--n-windows",
        help="origins, counted back from each series' end (default: up to 5)",
        **count,
    )
    add("--step-size", help="steps between origins (default: --h)", **count)
    add("--cutoffs", metavar="TIME", help="instead, the last visible time of each origin", **many)
    add("--gap", type=options.whole(0), metavar="N", help="unscored steps after each origin")
    add("--max-history", help="steps of history that models see (default: all)", **count)
    add("--min-history", help="observed values that a window needs (default: 2)", **count)

    add = parser.add_argument_group("result (default: each model's marginal scores)").add_argument
    add("--by", choices=("series", "origin", "step", "level"), help="split the scores", **many)
    add("--baseline", metavar="NAME", help="add that model, and each other's skill against it")
    add("--joint", action="store_true", help="add scores of totals, peaks and whole paths")
    add("--threshold", type=float, metavar="X", help="score the chance of going above X")
    add("--below", action="store_true", help="or of going below it")
    add("--running", action="store_true", help="apply the threshold to the running total")
    shares: dict[str, Any] = {"type": float, "metavar": "Q", **many}
    add("--quantiles", help="the levels in --forecasts (default: the deciles)", **shares)
    add("--orders", metavar="FILE", help="also write the service level and stock of orders")
    add("--service-level", help="order this quantile of the total (default: 0.95)", **shares)
    add("--lead-time", metavar="N", help="steps an order covers, or their column (default: --h)")
    add("--draws", help="paths a window (default: 500)", **count)
    add("--seed", type=options.whole(0), help="of the paths (default: 0)")
    add("--forecasts", metavar="FILE", help="also write every forecast beside its truth")
    add("--skipped", metavar="FILE", help="also write the windows left out, and why")
    add("--fallbacks", metavar="FILE", help="also write the windows that a model failed on")
    add("--report", metavar="FILE", help="also write an HTML page that opens offline")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    tables = [args.output, args.forecasts, args.skipped, args.fallbacks, args.orders]
    options.check_outputs([*tables, args.report], [args.file, args.issued, args.weights])
    args.joint = args.joint or args.threshold is not None
    if args.threshold is None and (args.below or args.running):
        raise InputError("--below and --running need --threshold.")
    if (args.service_level or args.lead_time) and not (args.orders or args.report):
        raise InputError("--service-level and --lead-time need --orders or --report.")
    if (args.joint or args.orders) and "step" in args.by:
        raise InputError(
            "Joint scores and orders judge whole paths, so they cannot be split --by step."
        )
    if args.report is not None and not args.report.lower().endswith((".html", ".htm")):
        raise InputError(f"Cannot write the report {args.report}: end its name in .html.")
    from priorcast.cli.files.writing import check_formats, write_table

    for table in tables:
        check_formats(table)
    result = _backtest(args)
    options.report_failures(result.failures)
    if args.forecasts:
        write_table(result.forecasts, args.forecasts)
    if args.skipped:
        write_table(result.skipped, args.skipped)
    if args.fallbacks:
        write_table(result.fallbacks, args.fallbacks)
    if args.orders:
        write_table(result.orders(args.by), args.orders)
    if args.report:
        result.report(args.report)
    write_table(_scores(result, args), args.output)


def _backtest(args: Namespace) -> "Backtest":
    import pandas as pd

    from priorcast.api import backtest
    from priorcast.backtesting.issued import ISSUED_AT
    from priorcast.results.thresholds import Threshold

    frame, keywords = options.read_data(args, future=args.issued, known=args.known)
    times = frame[keywords["time_col"]]
    if (issued := keywords.pop("future", None)) is not None:
        if ISSUED_AT in issued.columns:
            issued[ISSUED_AT] = _like(times, issued[ISSUED_AT], args)
        keywords["issued"] = issued
    if args.cutoffs:
        keywords["cutoffs"] = _like(times, pd.Series(args.cutoffs, name="--cutoffs"), args)
    if args.threshold is not None:
        keywords["threshold"] = Threshold(args.threshold, args.below, args.running)
    keywords |= {name: getattr(args, name) for name in PASSED_ON if getattr(args, name) is not None}
    keywords |= {name: getattr(args, name) for name in PLANNING if getattr(args, name)}
    if lead := args.lead_time:
        column = next((name for name in frame if str(name).casefold() == lead.casefold()), lead)
        keywords["lead_time"] = int(lead) if lead.isdecimal() else column
    names = args.models or ["auto"]
    if args.baseline or (args.report and not args.models):
        names = [*names, args.baseline or "seasonal_naive"]
    models = options.chosen_models(names, args)
    joint = args.joint or args.report is not None or args.orders is not None
    return backtest(frame, args.h, models=models, joint=joint, **keywords)


def _like(times: "pd.Series", column: "pd.Series", args: Namespace) -> Any:
    """Text read as the file's own times were."""
    import pandas as pd

    from priorcast.frames.dates import parse_dates

    if pd.api.types.infer_dtype(column) != "string" or column.hasnans:
        return column
    if times.dtype.kind in "iu":
        return column.astype(int) if column.str.fullmatch(r"-?\d{1,18}").all() else column
    return parse_dates(column, args.date_order, args.timezone)


def _scores(result: "Backtest", args: Namespace) -> "pd.DataFrame":
    table = result.scores(args.by)
    if args.baseline:
        has_crps = result.experiment.predictors[args.baseline].has_quantiles
        skill = result.skill(args.baseline, "crps" if has_crps else "rmse", args.by)
        table = table.merge(skill, how="left")
    if args.joint:
        table = table.merge(result.joint_scores(args.by), how="left")
    if args.joint and args.groups is not None and {*args.by} <= {"origin"}:
        across = result.cross_scores(args.by).rename(columns={"energy": "cross_energy"})
        table = table.merge(across, how="left")
    return table
