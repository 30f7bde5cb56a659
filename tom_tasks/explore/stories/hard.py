"""Stories whose questions are selected so that no shortcut answers them."""

PARTIAL_CEILING = 0.72
_ROUNDS_AT_ORDER = {1: 1, 2: 3}
_LEAST_ROUNDS = 2
_TRIES_A_TURN = 40
