"""Whole jobs in one call, for any model: loading, training, testing and embedding."""
