import pytest

from priorcast.cli.files.long_frame import Choices, read_history
from priorcast.cli.files.reading import read_source


@pytest.fixture
def read(tmp_path):
    """The rows (id, day or integer time, value) that the command line finds in a file."""

    def rows(content, encoding=None, sheet=None, **choices):
        path = tmp_path / "data"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        source = read_source(str(path), encoding, sheet)
        frame, columns, *_ = read_history(source, Choices(**choices))
        frame[columns.time] = frame[columns.time].astype(str)
        frame = frame.reindex(columns=list(columns)).astype(object)
        return list(frame.where(frame.notna(), None).itertuples(index=False, name=None))

    return rows
