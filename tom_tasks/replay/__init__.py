"""Prompts for any pipeline, and the scores of its replies."""
