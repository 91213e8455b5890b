"""The `milepost` command: one thin module for each subcommand."""
