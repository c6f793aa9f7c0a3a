"""A backtest's charts, and its HTML page."""
