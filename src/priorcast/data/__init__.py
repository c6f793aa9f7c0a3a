"""`Panel`, and the time grids, calendars and cuts that go with it."""
