"""Changing memories, groups and projects."""
