"""The `priorcast` command. Nothing here imports torch or pandas, so `--help` answers at once."""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from priorcast import __version__
from priorcast.cli import backtest, forecast, impact, intervene, media_mix, score, show, train
from priorcast.errors import InputError

COMMANDS = (forecast, show, score, backtest, intervene, impact, media_mix, train)
INTERRUPTED, PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE
ALLOCATIONS_A_COLLECTION = 100_000


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _say("error", f"{message}. See '{self.prog} --help'.")
        self.exit(2)


def main(argv: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(argv)
    if argv is None:  # the process is ours
        # Searching the libraries' many objects for garbage, while they load and again at the end,
        # would take a fifth of a small job's time.
        gc.set_threshold(ALLOCATIONS_A_COLLECTION)
        atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # as in files, whatever the locale
    # Being terminated unwinds like Ctrl-C, which removes any half-written file.
    handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # as in `priorcast forecast ... | head`
        _drop_unwritten_output()
        return PIPE_CLOSED
    except KeyboardInterrupt:
        _say("error", "Interrupted.")
        return INTERRUPTED
    except MemoryError:
        _say("error", "Out of memory. Use fewer series, steps or paths at once.")
        return 1
    except InputError as error:
        _say("error", error)
        return 1
    except OSError as error:
        _drop_unwritten_output()
        _say("error", f"{error.filename}: {error.strerror}." if error.filename else error)
        return 1
    finally:
        signal.signal(signal.SIGTERM, handler)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="priorcast",
        description="Probabilistic forecasts and joint sample paths, with no fitting.",
        epilog="Example: priorcast forecast sales.csv --h 12 --plot sales.png",
    )
    parser.add_argument("--version", action="version", version=f"priorcast {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_parser(commands)
    return parser


def _drop_unwritten_output() -> None:
    """Or Python would try it again as it exits, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    _say("warning", message)


def _say(kind: str, message: object) -> None:
    print(f"priorcast: {kind}:", *str(message).splitlines(), file=sys.stderr)
