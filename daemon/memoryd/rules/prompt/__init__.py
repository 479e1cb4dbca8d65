"""What an agent is told, and in which words."""
