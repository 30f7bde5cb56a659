"""SimpleToM. utils.py is the authors' protocol, and pack.py is what we add to it."""
