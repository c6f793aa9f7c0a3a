import os
import stat
from pathlib import Path

import pytest

from priorcast.runtime.atomic import replacing


def test_an_interrupted_write_keeps_the_earlier_file_and_leaves_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt), replacing(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_replacing_keeps_permissions_and_links(tmp_path):
    path, link = tmp_path / "out.csv", tmp_path / "latest.csv"
    path.write_text("earlier")
    path.chmod(0o600)
    link.symlink_to(path)
    with replacing(link) as temporary:
        temporary.write_text("later")
    assert path.read_text() == "later"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert link.is_symlink()


def test_a_pipe_is_written_and_not_replaced():
    reader, writer = os.pipe()
    with os.fdopen(reader) as incoming, os.fdopen(writer, "w"):
        with replacing(Path(f"/dev/fd/{writer}")) as target:
            target.write_text("through\n")
        assert incoming.readline() == "through\n"
