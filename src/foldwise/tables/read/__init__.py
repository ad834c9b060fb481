"""From a file's bytes to cells under their column names."""
