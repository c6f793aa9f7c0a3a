"""`priorcast train`: make a backend's weights from its prior."""

from argparse import Namespace
from typing import Any

from priorcast.backends import NETWORKS
from priorcast.cli import options


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "train",
        help="train a network on synthetic series",
        description="Train on the prior alone. Run the same command again to resume.",
        epilog="Example: priorcast train --config mine.toml --minutes 10 -o runs/mine",
    )
    add = parser.add_argument
    add("--backend", choices=NETWORKS, default="series", help="(default: series)")
    add("--config", metavar="FILE", help="a TOML file of changes to the shipped recipe")
    add(
        "-o",
        "--output",
        metavar="FOLDER",
        help="for weights and checkpoint (default: runs/BACKEND)",
    )
    add(
        "--minutes", type=float, help="finish within this much training time, resumed runs included"
    )
    add("--start", metavar="FILE", help="begin a new run from these weights, not from nothing")
    add("--steps", type=options.whole(), metavar="N", help="(default: the recipe's)")
    add("--learning-rate", type=float, metavar="X", help="(default: the recipe's)")
    add("--seed", type=options.whole(0), help="(default: the recipe's)")
    add("--device", default="cpu", help="such as cuda (default: cpu)")
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    from priorcast.training.checkpoint import config_of_run
    from priorcast.training.config import load_config
    from priorcast.training.trainer import train

    given = {name: vars(args)[name] for name in ("steps", "seed", "learning_rate")}
    changes = {name: value for name, value in given.items() if value is not None}
    folder = args.output or f"runs/{args.backend}"
    config = load_config(args.backend, args.config, config_of_run(folder), **changes)
    print(train(config, folder, args.minutes, args.device, args.start))
