"""Scoring: one batch, a stream of batches, or partitions on many machines."""
