"""The command line's files: `reading` gives a table, `long_frame` its series, `writing` results."""
