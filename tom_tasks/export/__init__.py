"""`tom-tasks export`: each benchmark as a self-contained folder for lm_eval/tasks/."""
