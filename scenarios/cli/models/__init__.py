"""The subcommands that take a model of the user's own."""
