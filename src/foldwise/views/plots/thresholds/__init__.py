"""A classifier's curves."""
