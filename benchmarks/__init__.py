"""Benchmarks. `python -m benchmarks` times foldwise beside its peers."""
