"""Writing a report as one HTML page, with its pictures inside it."""

import base64
import io
import warnings
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from priorcast.errors import InputError
from priorcast.runtime.atomic import replacing


def templates_of(package: str) -> jinja2.Environment:
    """Those in the package's `templates` folder. Whatever they are given stays text."""
    loader = jinja2.PackageLoader(package)
    return jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )


def check_page_path(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: name a file in a folder that exists.")


def write_page(page: str, path: Path) -> None:
    with replacing(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="replace")


def as_address(chart: Figure) -> str:
    picture = io.BytesIO()
    # The browser draws the text, so it can show any script that matplotlib's font lacks.
    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "priorcast"}
    with matplotlib.rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        chart.savefig(picture, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(picture.getvalue()).decode()
