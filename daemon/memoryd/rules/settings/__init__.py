"""The user's settings, and a repository's."""
