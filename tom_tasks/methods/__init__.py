"""Prompting methods and inverse planning. The existing metrics score them all."""
