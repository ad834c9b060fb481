"""The planner, the paths that it chooses among, and the one loop over splits."""
