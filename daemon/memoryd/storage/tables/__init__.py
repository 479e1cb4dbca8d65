"""The rows that every subject reads and writes."""
