import re

import pandas as pd
import pytest

from priorcast.errors import InputError
from priorcast.media.model import media_mix


def test_the_page_stands_alone_and_keeps_names_as_text(df, tmp_path):
    name = "<b>$tv$</b>"
    brands = pd.concat([df.assign(unique_id=one) for one in ("<i>north", "south")])
    mix = media_mix(brands.rename(columns={"tv": name}), [name], draws=50)
    mix.report(tmp_path / "mix.html")
    page = (tmp_path / "mix.html").read_text("utf-8")
    assert "&lt;b&gt;$tv$" in page and name not in page and "<i>" not in page
    assert re.findall(r'src="([^:]*)', page) == ["data"] * 8
    assert "No lift test was given" in page
    with pytest.raises(InputError, match="folder that exists"):
        mix.report(tmp_path / "no" / "mix.html")
