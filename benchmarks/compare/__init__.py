"""`python -m benchmarks.compare`: every kernel beside its peers, as a table and a plot."""
