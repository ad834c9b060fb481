"""One module for each subject, each with `races()`."""
