"""The wide suite: public tasks of every frequency, in a half to tune on and a half held out."""
