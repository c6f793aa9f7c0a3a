"""Print benchmark tables as Markdown. Timings mean something only on an otherwise idle machine."""

import argparse
import os
from importlib import import_module
from pathlib import Path

from benchmarks.peers import PEERS
from priorcast.runtime import compiled

NAMES = (
    "accuracy",
    "wide",
    "demand",
    "paths",
    "related",
    "related_speed",
    "covariates",
    "ruler",
    "speed",
    "backtest_speed",
    "adapters",
    "statsforecast_speed",
    "interfaces",
    "event_log",
    "startup",
    "limits",
    "results",
    "causal_tables",
    "causal_prior",
    "causal_shops",
    "causal_launches",
    "causal_studies",
    "media",
    "media_calibration",
)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--tasks", type=Path, metavar="FOLDER", help="holds a tasks.json")
    parser.add_argument("--models", nargs="*", default=["auto", "series", "tabular"])
    parser.add_argument(
        "--peers", nargs="*", choices=PEERS, default=PEERS, help="for accuracy and paths"
    )
    parser.add_argument(
        "--chronos", action="store_true", help="for accuracy, wide and speed: Chronos-2 too"
    )
    parser.add_argument("--every", type=int, default=1, help="for backtest_speed: each k-th series")
    parser.add_argument(
        "--cache",
        type=Path,
        metavar="FOLDER",
        help="keeps the peers' answers; related runs peers only with it",
    )
    args = parser.parse_args()
    os.environ[compiled.ALWAYS] = "1"  # or a small warm-up would leave compiling to the timed call
    with_data = ("causal_tables", "causal_launches", "causal_studies")
    if args.tasks is None and args.name in ("covariates", "demand", "related", "wide", *with_data):
        parser.error("this needs --tasks")
    arguments = {
        "accuracy": (args.tasks, args.models, args.peers, args.chronos, args.cache),
        "paths": (args.tasks, (args.models or ["auto"])[0], "AutoETS" in args.peers, args.cache),
        "wide": (args.tasks, (args.models or ["auto"])[0], args.chronos, args.cache),
        "demand": (args.tasks, args.models, bool(args.peers)),
        "related": (args.tasks, args.cache),
        "related_speed": (args.tasks, args.cache),
        "covariates": (args.tasks,),
        "causal_tables": (args.tasks, args.cache),
        "causal_launches": (args.tasks, args.cache),
        "causal_studies": (args.tasks,),
        "media": (args.cache,),
        "backtest_speed": (args.every,),
        "speed": (args.tasks, args.chronos),
    }
    print(import_module(f"benchmarks.{args.name}").run(*arguments.get(args.name, ())))


main()
