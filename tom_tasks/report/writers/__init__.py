"""What the tools print, and one writer for each format. Nothing here knows of runs."""
