"""What `memoryd setup` changes in each agent. An integration only makes a plan; the command carries it out."""
