"""SQL, migrations and the search index. Only the store actor imports this."""
