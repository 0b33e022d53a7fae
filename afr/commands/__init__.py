"""The work behind each `afr` subcommand."""
