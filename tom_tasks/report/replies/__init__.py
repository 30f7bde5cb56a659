"""Single questions with their replies, for the flips and for the wrong answers of a report."""
