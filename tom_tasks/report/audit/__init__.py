"""`tom-tasks audit`: whether a score comes from a shortcut, from the options' order, or from memory."""
