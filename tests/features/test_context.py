from priorcast.features.context import memory


def test_memory_covers_the_long_cycles_and_is_bounded():
    assert memory((7, 365.25)) >= 8 * 365
    assert memory((60, 1440, 10080)) >= 3 * 10080
    assert memory((60, 3600, 86400, 604800)) < 40_000
