"""Release file -> questions with their prompts, one module a benchmark."""
