"""One module for each subcommand of `tom-tasks`. Each has `add_arguments` and `run`."""
