"""What every study of a table starts from."""
