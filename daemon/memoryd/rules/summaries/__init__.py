"""Summaries of conversations and periods."""
