"""A model's equation: derived once from its stages, and written for people and for programs."""
