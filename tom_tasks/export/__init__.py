"""Writes benchmarks as folders of lm-eval's own, for a pull request."""
