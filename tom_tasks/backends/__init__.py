"""Backends for lm-eval that compute each shared prefix once. They know nothing of our tasks."""
