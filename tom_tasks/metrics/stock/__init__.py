"""What the tasks need to run as plain lm-eval tasks."""
