"""A regular package, so that no installed one called tests can shadow it for the benchmarks."""
