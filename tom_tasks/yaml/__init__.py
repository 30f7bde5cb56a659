"""Task definitions; a package so that the `lm_eval.tasks` entry point can name it."""
