"""The wide suite: public tasks of every frequency, in a half to tune on and a half held out."""

from benchmarks.wide.score import run as run
