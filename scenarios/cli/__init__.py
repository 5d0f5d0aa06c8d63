"""The `sojourn` command, with a file for each subcommand."""
