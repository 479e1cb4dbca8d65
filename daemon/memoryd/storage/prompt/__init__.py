"""What each session is told, and has been."""
