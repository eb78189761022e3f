"""Inputs, as splits that yield Arrow batches."""
