"""How many people a figure must rest on, for a page or a model file to show it."""

FEWEST_NAMED = 5  # people who share a label, for it to be shown
FEWEST_SUMMARISED = 10  # people behind a mean or a score
