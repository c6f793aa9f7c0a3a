"""Accuracy, paths and speed beside the peers. Run `python -m benchmarks --help`."""
