"""The shapes that the features and the network agree on."""

from typing import Any

import numpy as np


def named_channels(names: str) -> Any:
    """A record of named channels. "name:3" stands for three."""
    fields = (name.partition(":") for name in names.split())
    described = [(name, "f4", (int(size),) if size else ()) for name, _, size in fields]
    return np.dtype((np.record, described))  # so that plain Python, too, takes `row.name`


RECENT_STEPS = 192  # shown step by step
DISTANT_BINS = 48  # the whole history in equal bins, when it is longer than that
CONTEXT_PATCH = 16
HORIZON_PATCH = 8
LONGEST_TRAINED_LEAD = 1024

RECENT = named_channels("seen value detrended error log_error change season floor_or_volatility")
DISTANT = named_channels("seen relative_level level log_error")
AHEAD = named_channels("""
    profiles:12 averages:8 drift end_to_end_slope fitted_slope quick_slope slow_slope linear_trend
    autoregression typical_level relative_season
    seasonal_naive cycles_ahead near_floor volatility season log_lead nearness lead_over_history
    error_growth  last_value_jump autoregression_jump""")
SUMMARY = named_channels("""
    step_length:7 integer_time period_given:3 log_period:3 period_over_history:3
    profile_weights:12 profile_skills:12 average_skills:8 log_error error_growth:4
    log_length shortness missing at_floor repeats rises error_size skewness kurtosis
    autocorrelation clustering unexplained drift curvature closeness level grain relative_spread
    constant""")
RECENT_CHANNELS, DISTANT_CHANNELS, SUMMARY_SIZE = (
    c.itemsize // 4 for c in (RECENT, DISTANT, SUMMARY)
)
CANDIDATES = 29  # the first channels of a step ahead: forecasts, as offsets from the base one
JUMPS = 2  # its last: candidates at full size, so that a big jump can be followed
AHEAD_CHANNELS = AHEAD.itemsize // 4 - JUMPS

# What the deep tower reads besides.
DEEP_RECENT_STEPS = 512
DEEP_RECENT_CHANNELS = 6
EFFECT_CANDIDATES = 4  # the first of its channels of a step ahead
DEEP_AHEAD_CHANNELS = EFFECT_CANDIDATES + 8
EFFECT_FACTS = 6
ANALOGUES = 32  # past steps that resemble a step ahead
ANALOGUE = named_channels("""
    value change surprise season effect
    seen level distance covariate_distance age nearness in_phase:2 floor_or_repeat""")
ANALOGUE_CANDIDATES = 5  # its first channels
ANALOGUE_CHANNELS = ANALOGUE.itemsize // 4

# What the count head reads besides, for small counts and intermittent demand.
COUNT_AHEAD = named_channels("rates:6 indices:5 base log_lead nearness")
COUNT_CANDIDATES = 11  # its first channels: logarithms of factors on the base rate
COUNT_SUMMARY = named_channels("""
    grain excess shape  whole log_size log_length log_sales dispersion zeros late_zeros ones
    spread largest late_size since_last before_first zero_memory memory last:3 skills:6""")
COUNT_AHEAD_CHANNELS, COUNT_SUMMARY_SIZE = COUNT_AHEAD.itemsize // 4, COUNT_SUMMARY.itemsize // 4
LOG_LENGTH = COUNT_SUMMARY.names.index("log_length")
COVARIATE_INDEX = COUNT_CANDIDATES - 1
