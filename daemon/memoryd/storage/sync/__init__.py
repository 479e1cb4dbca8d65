"""What this machine sends to the others, and how it merges what they send."""
