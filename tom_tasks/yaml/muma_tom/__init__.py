"""MuMA-ToM, as text. utils.py has the prompt and the reading, and pack.py is what we add to them."""
