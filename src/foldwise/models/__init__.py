"""Estimators and transformers that scikit-learn lacks, one to a file."""
