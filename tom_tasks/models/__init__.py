"""Talks to models. It knows no task."""
