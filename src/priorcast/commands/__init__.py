"""One module a subcommand, listed in `cli.COMMANDS`.

Each has `add_parser(commands)`, which sets the default `run`. Heavy imports go inside `run`.
"""
