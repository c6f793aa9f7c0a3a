"""`Forecast`, what is asked of it, and the protocol of the models that make it."""
