"""A fitted model as plain arithmetic, which model files keep and equations spell out."""
