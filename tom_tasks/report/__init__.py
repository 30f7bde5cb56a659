"""The tools that read logged runs, and need no model: `report`, `compare` and `audit`."""
