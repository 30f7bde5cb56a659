"""All that touches lm-eval's internals. Imported at every start-up: keep this file empty."""
