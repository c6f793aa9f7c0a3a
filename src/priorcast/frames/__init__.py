"""Users' frames to a `Panel` and back. All checks of the data happen here."""
