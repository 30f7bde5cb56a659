"""Random stories of a given shape, as rows and files."""
