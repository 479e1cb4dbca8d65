"""What the daemon and its clients agree on: messages, methods, errors and addresses.

Nothing is imported here, so that a short-lived client pays only for the modules it uses.
"""

__version__ = "0.1.0"
