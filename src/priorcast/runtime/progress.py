"""A progress bar that appears only on long work in a terminal."""

from typing import Any

from tqdm import tqdm


def progress_bar(total: int, label: str, show: bool) -> Any:
    return tqdm(
        total=total,
        desc=label,
        unit=" series",
        delay=1.5,
        leave=False,
        disable=None if show else True,
    )
