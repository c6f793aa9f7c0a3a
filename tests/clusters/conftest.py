"""Real Dask, Spark and Ray, each on two cores of this machine and on its loopback address only."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

LOOPBACK = "127.0.0.1"


class Cluster(NamedTuple):
    frame_type: type
    spread: Callable[[pd.DataFrame, int], Any]  # into this many partitions
    to_pandas: Callable[[Any], pd.DataFrame]
    handle: Any = None

    def assert_equal(self, distributed, local):
        """The same columns and rows, in any order, to the rounding of the networks."""
        assert isinstance(distributed, self.frame_type)
        collected = self.to_pandas(distributed)
        assert list(collected.columns) == list(local.columns)
        keys = list(local.select_dtypes(exclude="float").columns)
        pd.testing.assert_frame_equal(
            collected.astype(local.dtypes).sort_values(keys, ignore_index=True),
            local.sort_values(keys, ignore_index=True),
            rtol=1e-3,
            atol=1e-3,
        )


def require(present, what):
    if not present:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{what} is missing")


@pytest.fixture(scope="module")
def dask_cluster():
    require(find_spec("fugue") and find_spec("distributed"), "Dask")
    frames, distributed = import_module("dask.dataframe"), import_module("distributed")
    with distributed.Client(
        n_workers=2,
        threads_per_worker=1,
        host=LOOPBACK,
        dashboard_address=f"{LOOPBACK}:0",
        scheduler_kwargs={"dashboard": False},
    ) as client:
        yield Cluster(
            frames.DataFrame,
            lambda df, partitions: frames.from_pandas(df, partitions, sort=False),
            lambda frame: frame.compute(),
            client,
        )


@pytest.fixture(scope="module")
def spark_cluster():
    require(find_spec("fugue") and find_spec("pyspark") and shutil.which("java"), "Spark or Java")
    sql = import_module("pyspark.sql")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", LOOPBACK)
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.driver.host": LOOPBACK,
            "spark.driver.bindAddress": LOOPBACK,
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",  # starts sooner
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            # Midnight here is neither midnight nor always the same hour in UTC.
            "spark.sql.session.timeZone": "Europe/Berlin",
            "spark.sql.execution.arrow.pyspark.enabled": "true",
        }
        with (
            sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as spark
        ):
            yield Cluster(
                sql.DataFrame,
                lambda df, partitions: spark.createDataFrame(df).repartition(partitions),
                lambda frame: frame.toPandas(),
                spark,
            )


@pytest.fixture(scope="module")
def ray_cluster():
    require(find_spec("fugue") and find_spec("ray") and find_spec("duckdb"), "Ray")
    # Not pytest's folder, whose path is too long for Ray's sockets.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as home:
        patch.setenv("RAY_worker_niceness", "0")  # or any other load starves the workers
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        # Even with usage stats off, Ray asks cloud metadata servers where it runs, unless this
        # file tells it.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        patch.setenv("HOME", home)
        # On any platform, this keeps Ray on loopback and from looking for its public address.
        # It is read on import, and Fugue may have imported Ray already.
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        patch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
        ray, data = import_module("ray"), import_module("ray.data")
        data.DataContext.get_current().enable_progress_bars = False
        with ray.init(
            address="local",
            num_cpus=2,
            num_gpus=0,
            resources={"TPU": 0},  # detecting them asks a metadata server
            object_store_memory=200_000_000,
            include_dashboard=False,
            _temp_dir=home,
        ):
            yield Cluster(
                data.Dataset,
                lambda df, partitions: data.from_arrow(
                    [
                        pa.Table.from_pandas(df.iloc[rows], preserve_index=False)
                        for rows in np.array_split(np.arange(len(df)), partitions)
                    ]
                ),
                lambda frame: frame.to_pandas(),
            )


@pytest.fixture(scope="module", params=["dask", "spark", "ray"])
def cluster(request):
    return request.getfixturevalue(f"{request.param}_cluster")


@pytest.fixture(scope="module")
def sales():
    """Monthly series of unlike lengths, in shuffled rows. Two cannot tell the frequency alone."""
    rng = np.random.default_rng(0)
    frames = []
    for k, length in enumerate([60, 48, 30, 24, 20, 18, 16, 14, 12, 9, 1]):
        price = rng.uniform(1, 3, length)
        y = 50 + rng.normal(size=length).cumsum() - 8 * price
        times = pd.date_range(end="2024-12-01", periods=length, freq="MS")
        frames.append(pd.DataFrame({"unique_id": f"s{k}", "ds": times, "y": y, "price": price}))
    frames.append(frames[1].iloc[[-7, -4, -1]].assign(unique_id="looks quarterly"))
    return pd.concat(frames).sample(frac=1, random_state=0, ignore_index=True)


@pytest.fixture(scope="module")
def plan(sales):
    """Prices for the three months after `sales`."""
    times = pd.date_range("2025-01-01", periods=3, freq="MS")
    rows = pd.MultiIndex.from_product([sales["unique_id"].unique(), times])
    prices = np.random.default_rng(1).uniform(1, 3, len(rows))
    return rows.to_frame(index=False, name=["unique_id", "ds"]).assign(price=prices)
