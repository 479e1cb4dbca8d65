"""The `memoryd` command."""
