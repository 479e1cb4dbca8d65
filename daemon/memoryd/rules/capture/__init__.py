"""What a finished turn holds that is worth keeping."""
