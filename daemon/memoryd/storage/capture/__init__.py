"""Turns as they arrive, and the drafts that are taken from them."""
