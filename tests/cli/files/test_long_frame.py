import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from priorcast.cli.files.long_frame import Choices, future_frame, read_history
from priorcast.cli.files.reading import read_source
from priorcast.frames.panels import to_panel, with_future


@pytest.fixture
def panel(tmp_path):
    """The panel of a history file and a future file of one step."""

    def build(history, future, **choices):
        (tmp_path / "past").write_bytes(history.encode() if isinstance(history, str) else history)
        (tmp_path / "ahead").write_text(future)
        past, ahead = (read_source(str(tmp_path / name)) for name in ("past", "ahead"))
        history = read_history(past, Choices(**choices), future=ahead)
        future = future_frame(ahead, history, Choices(**choices))
        return with_future(to_panel(history.frame, history.columns), future, 1)

    return build


@pytest.mark.parametrize("level", ["yes", "2", "NA"])
def test_a_future_level_is_read_as_in_the_history(panel, level):
    result = panel(f"t,y,promo\n1,5,{level}\n2,6,tv\n3,7,web\n", f"t,promo\n4,{level}\n")
    assert result.future.item() == result.past[0, 0]


def test_a_text_future_matches_a_typed_history(panel):
    history = pd.DataFrame({"id": "7", "t": [1, 2], "y": 1.0, "band": pd.Categorical(["x", "3"])})
    result = panel(history.to_parquet(), "id,t,band\n7,3,3\n8,3,x\n")
    assert result.future.item() == result.past[1, 0]


def test_in_a_wide_file_the_future_columns_are_shared_covariates(panel):
    result = panel("t,north,south,price\n1,5,50,2\n2,6,60,3\n", "t,price\n3,4\n", wide=True)
    assert list(result.ids) == ["north", "south"]
    assert_array_equal(result.values, [5, 6, 50, 60])
    assert_array_equal(result.future.ravel(), [4, 4])


def test_combined_ids_are_combined_in_the_future_too(panel):
    history = "t,store,item,y,price\n1,1,x,5,2\n1,1,z,6,2\n"
    result = panel(history, "t,store,item,price\n2,1,z,9\n2,1,x,8\n", id_col=["store", "item"])
    assert_array_equal(result.future.ravel(), [8, 9])


def test_remarks_in_a_wide_file_are_no_series(read):
    assert read("t,north,remarks\n1,5,\n2,6,checked", wide=True) == [
        ("north", "1", 5),
        ("north", "2", 6),
    ]
