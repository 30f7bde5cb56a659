"""`tom-tasks report` and `compare`: from logged runs to tables, with no model."""
