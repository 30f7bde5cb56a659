"""The Python interface: what `tom_tasks` imports when it is first asked for it."""
