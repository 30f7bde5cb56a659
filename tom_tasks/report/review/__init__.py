"""A sheet of replies for a person to check, and the corrections that come back in it."""
