"""`tom-tasks report`: the tables of each task, the summary, and their plots."""
