"""Studies of a world whose truth is known."""
