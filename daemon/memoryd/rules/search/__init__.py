"""Reading a query, and scoring what it finds."""
