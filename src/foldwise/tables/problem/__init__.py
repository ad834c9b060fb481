"""From columns and their roles to the rows of a study."""
