"""`tom-tasks compare`: the paired differences between two set-ups, and the questions that flipped."""
