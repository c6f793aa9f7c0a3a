"""The report, as Chromium shows it."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest

from priorcast import InputError, backtest
from priorcast.backtesting.evaluation import Evaluation
from priorcast.backtesting.report import series as report_series

MARKUP = '</script><img src=x onerror="window.ran=1">$\\frac{$ {{ 7*7 }} 店'


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a backtest's report offline; it must ask for nothing else, and raise no error."""
    context, troubles = browser.new_context(offline=True), []
    file = tmp_path / "report.html"

    def open_report(result):
        result.report(file)
        page = context.new_page()
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("console", lambda message: troubles.append(message.text))
        page.on("request", lambda request: troubles.append(request.url))
        page.goto(file.as_uri())
        return page

    yield open_report
    context.close()
    assert troubles == [file.as_uri()]


def first_column(page):
    return page.locator("#series tbody td:first-child").all_text_contents()


def test_the_page_leads_with_the_answer_and_keeps_user_text_as_text(opened, walks, random_walk):
    data = walks([60] * 12 + [12, 1]).replace({"a": MARKUP, "m": "<i>short</i>", "n": "<i>bad</i>"})
    data.loc[len(data) - 1, "y"] = np.inf
    names = {"id_col": f"id {MARKUP}", "target_col": f"sales {MARKUP}"}
    data = data.set_axis([names["id_col"], "ds", names["target_col"]], axis=1)
    models = {"_wide $": random_walk(3), "<b>true</b>": random_walk()}
    with pytest.warns(UserWarning, match="left out"):
        result = backtest(data, 4, 3, models=models, draws=50, on_error="skip", **names)
    page = opened(result)

    saved = f"{result.skill('_wide $')['skill'][0]:.1%}"
    headline = f"<b>true</b> forecasts best, with {saved} less error than _wide $"
    assert page.inner_text("h1") == headline
    assert page.locator("#answers").bounding_box()["y"] < 300
    assert page.locator("#answers tbody tr").count() == 6
    assert f"{result.scores()['crps'][1]:.3f}" in page.inner_text("#marginal")
    assert f"{result.joint_scores()['energy'][3]:.3f}" in page.inner_text("#joint")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 5

    assert page.title() == f"Backtest of sales {MARKUP}"
    assert page.locator("#series th").first.inner_text() == f"id {MARKUP}"
    page.fill("#search", "onerror")
    assert first_column(page) == [MARKUP]
    page.click("#series tbody tr")
    assert page.inner_text("#detail h3").startswith(MARKUP)
    assert page.locator("#detail svg").count() == 2
    assert "<i>short</i>" in page.inner_text("#skipped ~ div")
    assert "<i>bad</i>" in page.locator("#failed ~ ul").first.inner_text()
    assert page.evaluate("window.ran") is None and page.locator("b, i").count() == 0

    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_ten_thousand_series_can_be_searched_sorted_and_paged(opened, tmp_path, monkeypatch):
    count, length = 10_000, 8
    values = np.random.default_rng(0).normal(size=(count, length))
    values[1234, -1] = 500
    ids, times = np.indices(values.shape).reshape(2, -1)
    data = pd.DataFrame({"unique_id": ids, "ds": times, "y": values.ravel()})
    result = backtest(data, 2, 1, models="seasonal_naive")
    # Paths are most of the work and change nothing in this table, so ten series stand in for them.
    few = backtest(data[: 10 * length], 2, 1, models="seasonal_naive", draws=20).joint_scores()
    monkeypatch.setattr(Evaluation, "joint_scores", lambda _: few)
    monkeypatch.setattr(report_series, "MOST_POINTS_DRAWN", 100_000)
    page = opened(result)

    assert (tmp_path / "report.html").stat().st_size < 2_000_000
    assert page.evaluate("document.querySelectorAll('*').length") < 1000
    assert first_column(page)[0] == "1234" and page.locator("#detail svg").count() == 1
    page.click("#series th:first-child button")
    page.click("#next")
    assert first_column(page) == [str(k) for k in range(15, 30)]
    assert page.inner_text("#shown") == "16 to 30 of 10,000"
    page.fill("#search", "9999")
    assert first_column(page) == ["9999"] and page.is_disabled("#next")
    page.fill("#search", "")
    page.click("#series th:nth-child(3) button")
    page.click("#series th:nth-child(3) button")
    assert first_column(page)[0] == str(result.scores("series")["crps"].idxmin())
    page.click("#series tbody tr")
    assert "only the hardest series are drawn" in page.inner_text("#detail")


def test_one_step_of_a_constant_series_still_makes_a_page(opened):
    data = pd.DataFrame({"ds": pd.period_range("2020", periods=9, freq="Q"), "y": 3.0})
    page = opened(backtest(data, 1, 1, models=["series", "seasonal_naive"], draws=20))
    assert "no scale" in page.inner_text("h1")
    assert first_column(page) == ["y"] and "nan" not in page.inner_text("main").lower().split()


def test_a_series_is_drawn_between_axes_of_round_values_and_dates(opened, walks):
    data = walks([40]).assign(y=[0.0, 20, 40, 20] * 10)
    page = opened(backtest(data, 4, 1, models="seasonal_naive", season_length=4, draws=20))
    assert page.locator("#detail .value").all_text_contents() == ["0", "10", "20", "30", "40"]
    dates = ["2024-01-13", "2024-01-26", "2024-02-09"]
    assert page.locator("#detail .time").all_text_contents() == dates
    assert "cutoff 2024-02-05" in page.locator("#detail svg").text_content()
    line, grid = page.locator("#detail .actual"), page.locator("#detail .grid").last
    assert line.bounding_box()["y"] == pytest.approx(grid.bounding_box()["y"], abs=4)


class High:
    def forecast_mean(self, window):
        if len(window.y) < 25:
            raise ValueError("<i>too short</i>")
        return np.full(window.h, 1.8 * window.y[-1])


def test_a_planner_sees_bias_orders_and_failed_forecasts(opened, walks):
    with pytest.warns(UserWarning, match="High failed"):
        result = backtest(walks(), 4, 2, models=["seasonal_naive", High()], draws=20)
    page = opened(result)
    assert f"{result.scores()['bias'][1]:+.1%}" in page.inner_text("#marginal")
    orders = result.orders().iloc[0]
    assert f"{orders['fill_rate']:.1%}\t{orders['order']:.0f}" in page.inner_text("#orders")
    assert "<i>too short</i>" in page.locator("#fallbacks ~ div").first.inner_text()


def test_point_models_alone_make_a_page(opened, walks):
    page = opened(backtest(walks([60]), 4, 2, models=High()))
    assert "RMSE" in page.inner_text("h1") and page.locator("#joint, #orders").count() == 0
    assert float(page.inner_text("#bias").split("ran ")[1].split("%")[0]) == pytest.approx(
        80, abs=5
    )


def test_a_report_with_no_folder_is_refused(walks, tmp_path):
    with pytest.raises(InputError, match="folder that exists"):
        backtest(walks(), 2, models="seasonal_naive").report(tmp_path / "none" / "report.html")
