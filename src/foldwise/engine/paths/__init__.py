"""Ways of fitting candidates: refitting, wrappers for leading steps, and a file for each family."""
