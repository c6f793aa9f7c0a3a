"""Print benchmark tables as Markdown. Timings mean something only on an otherwise idle machine."""

import argparse
from importlib import import_module
from pathlib import Path

from benchmarks.peers import PEERS

NAMES = (
    "accuracy",
    "demand",
    "paths",
    "related",
    "related_speed",
    "covariates",
    "ruler",
    "speed",
    "backtest_speed",
    "adapters",
    "interfaces",
)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("name", choices=NAMES)
    parser.add_argument("--tasks", type=Path, metavar="FOLDER", help="holds a tasks.json")
    parser.add_argument("--models", nargs="*", default=["auto", "series", "tabular"])
    parser.add_argument(
        "--peers", nargs="*", choices=PEERS, default=PEERS, help="for accuracy and paths"
    )
    parser.add_argument("--chronos", action="store_true", help="for speed: run Chronos-2 too")
    parser.add_argument("--every", type=int, default=1, help="for backtest_speed: each k-th series")
    parser.add_argument(
        "--cache", type=Path, metavar="FOLDER", help="for related: run the peers, and keep answers"
    )
    args = parser.parse_args()
    if args.tasks is None and args.name in ("covariates", "demand", "related"):
        parser.error("this needs --tasks")
    arguments = {
        "accuracy": (args.tasks, args.models, args.peers),
        "paths": (args.tasks, (args.models or ["auto"])[0], "AutoETS" in args.peers),
        "demand": (args.tasks, args.models, bool(args.peers)),
        "related": (args.tasks, args.cache),
        "related_speed": (args.tasks, args.cache),
        "covariates": (args.tasks,),
        "backtest_speed": (args.every,),
        "speed": (args.tasks, args.chronos),
    }
    print(import_module(f"benchmarks.{args.name}").run(*arguments.get(args.name, ())))


main()
