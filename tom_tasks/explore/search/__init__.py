"""The search for stories that a model finds hard."""
