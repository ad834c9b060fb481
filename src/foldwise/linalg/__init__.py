"""Linear algebra on plain arrays, which knows nothing of estimators or splits."""
