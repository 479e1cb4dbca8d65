"""What a write makes of a memory, and how it cools."""
