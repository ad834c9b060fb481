"""A user's call, checked and made into a `Study`."""
