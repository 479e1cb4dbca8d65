"""Which model is called, when, and what its failures mean."""
