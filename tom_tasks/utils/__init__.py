"""Data files, options and the signature. Imports nothing from the other rooms."""
