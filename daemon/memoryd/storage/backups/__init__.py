"""Backups: making them, checking them, and putting one in the store's place."""
