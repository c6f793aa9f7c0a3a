"""The command line's files: `reading` gives cells, `long_frame` its series, `writing` results."""
