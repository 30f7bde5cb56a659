"""Text-only BIP-ALM (Jin et al. 2024): Bayesian inverse planning, with the model as the policy."""
