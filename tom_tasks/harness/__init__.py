"""The adapter to lm-eval: our task class, the checks around a run, and models for our own commands."""
