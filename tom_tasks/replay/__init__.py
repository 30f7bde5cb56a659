"""Prompts for any other pipeline, and the way back for its replies."""
