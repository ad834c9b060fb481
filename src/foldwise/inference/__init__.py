"""How sure a score, a difference or a coefficient is."""
