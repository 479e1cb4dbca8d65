"""Readers that turn files into the records of an import."""
