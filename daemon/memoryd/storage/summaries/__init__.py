"""Episodes and their pyramid."""
