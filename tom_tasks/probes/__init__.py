"""The option `tom_probe`: the same questions, changed so that a score without theory of mind shows."""
