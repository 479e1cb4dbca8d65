"""Measurements through the socket of a real daemon. `make bench` runs them; pytest does not."""
