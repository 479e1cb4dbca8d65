"""What a model is asked about memories, and what is made of its answer."""
