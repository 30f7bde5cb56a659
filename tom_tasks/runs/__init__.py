"""How a run was set up, what it found, and how logged runs are read again."""
