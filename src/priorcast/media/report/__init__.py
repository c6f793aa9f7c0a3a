"""A media mix as one HTML page."""
