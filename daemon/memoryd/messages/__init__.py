"""Typed messages that only actors send to each other. The gateway does not route them."""
