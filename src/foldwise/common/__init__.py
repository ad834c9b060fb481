"""What every layer uses: errors, notes, limits, threads, printing and writing files."""
