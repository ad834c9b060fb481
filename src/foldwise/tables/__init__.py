"""From a file that a user saved to the rows of a study."""
