"""Every study and command on real tables, beside the plain code that gives the same answer."""
