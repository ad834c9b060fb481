"""What the linear families share."""
