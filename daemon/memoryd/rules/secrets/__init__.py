"""Keeping credentials out of the store."""
