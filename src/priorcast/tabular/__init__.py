"""The tabular backend: attention reads a table and sets up an exact posterior."""
