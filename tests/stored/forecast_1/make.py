"""How the files beside this one were made, in format 1: sums over scenarios with groups."""

from pathlib import Path

import numpy as np
import pandas as pd

import priorcast

rng, days = np.random.default_rng(0), pd.date_range("2024-01-01", periods=33)
data = pd.DataFrame({"unique_id": np.repeat(["a", "b"], 33), "ds": np.tile(days, 2)})
data["sky"], plan = np.resize(["sun", "rain"], 66), data["ds"] >= days[30]
values = np.append(rng.normal(100, 3, 33), rng.gamma(2, size=33).cumsum())
futures = priorcast.Scenarios([data[plan], data[plan].assign(sky="sun")])
forecast = priorcast.forecast(data.assign(y=values)[~plan], 3, futures, groups=[]).aggregate()
forecast.save(Path(__file__).with_name("forecast.priorcast"))
forecast.to_frame().round(3).to_csv(Path(__file__).with_name("answers.csv"), index=False)
