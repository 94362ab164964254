"""The `multiref` command: arguments only. Each subcommand imports what is heavy when it runs."""
