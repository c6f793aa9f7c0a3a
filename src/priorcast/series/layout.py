"""The shapes that the features and the network agree on."""

RECENT_STEPS = 192  # shown step by step
DISTANT_BINS = 48  # the whole history in equal bins, when it is longer than that
CONTEXT_PATCH = 16
HORIZON_PATCH = 8
LONGEST_TRAINED_LEAD = 1024

RECENT_CHANNELS = 8
DISTANT_CHANNELS = 4
EXPERTS = 29  # the first channels of a step ahead: rival forecasts, as offsets from the anchor
AHEAD_CHANNELS = EXPERTS + 9
JUMPS = 2  # rivals that follow those channels at full size, so that a big jump can be followed
SUMMARY_SIZE = 73

# What the deep tower reads besides.
DEEP_RECENT_STEPS = 512
DEEP_RECENT_CHANNELS = 6
EFFECT_RIVALS = 4  # the first of its channels of a step ahead
DEEP_AHEAD_CHANNELS = EFFECT_RIVALS + 8
EFFECT_FACTS = 6
KIN = 32  # past steps that resemble a step ahead
KIN_RIVALS = 5  # the first channels of each
KIN_CHANNELS = KIN_RIVALS + 9
