"""Actions, the beliefs that follow from them, and the questions that those answer."""
