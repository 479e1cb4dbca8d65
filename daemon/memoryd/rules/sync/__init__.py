"""Merging the copies of several machines."""
