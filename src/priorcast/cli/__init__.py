"""The command line. A subcommand has `add_parser`, and its heavy imports go inside `run`."""
