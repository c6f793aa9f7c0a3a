import pandas as pd
import pytest

from priorcast import InputError
from priorcast.data.panel import Columns
from priorcast.frames.panels import to_panel


@pytest.mark.parametrize("other", ["new york", "New York ", "New  York", "NewYork"])
def test_one_series_under_two_spellings_is_refused(series_frame, other):
    frame = series_frame(range(9), name=["New York"] * 6 + [other] * 3)
    with pytest.raises(InputError, match=f"{other!r}.*differ only in letter case or spaces"):
        to_panel(frame, Columns())


def test_two_such_ids_with_the_same_times_stay_apart(series_frame):
    frame = pd.concat([series_frame(range(5), name=name) for name in ("aB", "Ab")])
    with pytest.warns(UserWarning, match="stay apart"):
        assert len(to_panel(frame, Columns())) == 2


def test_one_group_under_two_spellings_is_refused(series_frame):
    frame = pd.concat(series_frame(range(5), name=k, state=s) for k, s in enumerate(["CA", "ca"]))
    with pytest.raises(InputError, match="'CA' and 'ca' in column 'state'"):
        to_panel(frame, Columns(), groups=((), ("state",)))
