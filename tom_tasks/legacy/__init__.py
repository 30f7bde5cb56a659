"""Only keeps YAML that was written for the first release, 74ccb19, running."""
