"""`priorcast intervene`: a history and two plans in; the effect of the change out."""

from argparse import ArgumentTypeError, Namespace
from typing import TYPE_CHECKING, Any

from priorcast.backends import MODEL_NAMES
from priorcast.cli import effects, options
from priorcast.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

SIGNS = {"-1": -1, "-": -1, "1": 1, "+1": 1, "+": 1}


def add_parser(commands: Any) -> None:
    parser = commands.add_parser(
        "intervene",
        help="what changing a price or a plan would do",
        description="The effect of changing the plan, over the N steps after FILE's last row.",
        usage="%(prog)s FILE --h N --plan FILE (--do FILE | --set NAME=VALUE | --scale NAME=X)",
        epilog="Example: priorcast intervene sales.csv --h 8 --plan plan.csv --scale price=0.9 "
        "--sign price=-1 --summary",
    )
    options.add_data_options(parser)
    add = parser.add_argument_group("the change").add_argument
    add("--plan", required=True, metavar="FILE", help="the next N values of the covariates")
    add("--do", metavar="FILE", help="the same with the change")
    pairs: dict[str, Any] = {"type": _pair, "action": "append", "default": []}
    add("--set", metavar="NAME=VALUE", help="give a lever this value at every step", **pairs)
    add("--scale", metavar="NAME=X", help="multiply a lever: 0.9 cuts it by a tenth", **pairs)
    add("--sign", metavar="NAME=SIGN", help="a lever's known direction, 1 or -1", **pairs)
    add(
        "--confounding",
        choices=("possible", "none"),
        default="possible",
        help="none if the levers were set by lot, or from the calendar and the plan's columns",
    )
    add("--model", choices=MODEL_NAMES, default="auto", help="of the plan (default: auto)")
    add("--weights", metavar="FILE", help="weights from 'priorcast train --backend causal'")
    effects.add_result_options(parser).add_argument(
        "--elasticities", action="store_true", help="write each series' slope on each lever"
    )
    parser.set_defaults(run=run)


def run(args: Namespace) -> None:
    if not (args.do or args.set or args.scale):
        raise InputError("Say what changes, with --do, --set or --scale.")
    effects.check_files(args, [args.plan, args.do, args.weights])
    frame, keywords = options.read_data(args, future=args.plan)
    plan = keywords.pop("future")
    do = keywords.pop("do", plan).copy()
    for name, text in args.set:
        name = _column(do, name)
        do[name] = _number(name, text) if frame[name].dtype.kind in "iufb" else text
    for name, text in args.scale:
        if do[name := _column(do, name)].dtype.kind not in "iufb":
            raise InputError(f"--scale needs numbers, but {name!r} holds text. Use --set.")
        do[name] = do[name] * _number(name, text)
    signs: dict[Any, Any] = {_column(do, name): SIGNS.get(text, text) for name, text in args.sign}

    from priorcast.causal.levers.intervene import intervene

    keywords |= {name: vars(args)[name] for name in ("model", "confounding", "seed", "weights")}
    effect = intervene(frame, args.h, plan, do, signs=signs, **keywords)
    options.report_failures(effect.failures)
    effects.write(effect, args, effect.elasticities() if args.elasticities else None)


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.rpartition("=")
    if not (name and equals):
        raise ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip(), value.strip()


def _column(plan: "pd.DataFrame", name: str) -> Any:
    found = [own for own in plan.columns if str(own).casefold() == name.casefold()]
    if not found:
        raise InputError(f"The plan has no column {name!r}; it has {list(plan.columns)}.")
    return name if name in found else found[0]


def _number(name: str, text: str) -> float:
    from priorcast.cli.files.long_frame import BOOLEANS

    try:
        return float(BOOLEANS.get(text.lower(), text))
    except ValueError:
        raise InputError(f"{name!r} needs a number such as 2.5; got {text!r}.") from None
