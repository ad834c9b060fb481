"""Models in files: plain numbers that predict the same under any later scikit-learn."""
