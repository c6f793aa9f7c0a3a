import pickle

import pytest
import torch
from safetensors.torch import save_file

from priorcast import InputError, SeriesPFN
from priorcast.tensor_files import read_tensors, write_tensors
from priorcast.weights import FORMATS, shipped_weights

SERIES = FORMATS["series"]


def truncated(path):
    path.write_bytes(shipped_weights("series").read_bytes()[:100_000])


def newer(path):
    tensors, details = read_tensors(shipped_weights("series"), SERIES)
    write_tensors(path, SERIES._replace(version=SERIES.version + 1), tensors, details)


def incomplete(path):
    tensors, details = read_tensors(shipped_weights("series"), SERIES)
    tensors.popitem()
    write_tensors(path, SERIES, tensors, details)


@pytest.mark.parametrize(
    ("write", "cause"),
    [
        (truncated, "truncated"),
        (newer, "Upgrade priorcast"),
        (incomplete, "do not fit"),
        (lambda path: path.write_bytes(pickle.dumps({"a": 1})), "not a safetensors file"),
        (lambda path: save_file({"a": torch.ones(1)}, path), "not a priorcast series weights"),
        (
            lambda path: path.write_bytes(shipped_weights("tabular").read_bytes()),
            "not a priorcast series",
        ),
        (lambda path: None, "There is no"),
    ],
)
def test_a_wrong_file_gets_an_error_that_says_why(write, cause, tmp_path):
    write(tmp_path / "weights")
    with pytest.raises(InputError, match=cause):
        SeriesPFN(weights=tmp_path / "weights")


@pytest.mark.parametrize("backend", FORMATS)
def test_the_shipped_files_are_small_enough_for_a_wheel(backend):
    assert shipped_weights(backend).stat().st_size < 16e6
