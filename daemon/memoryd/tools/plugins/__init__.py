"""The three dsh memory plugins' tools, under their own names."""
