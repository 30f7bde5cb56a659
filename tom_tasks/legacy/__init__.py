"""Only keeps what was written for the first release, 74ccb19, or stored by it, working."""
