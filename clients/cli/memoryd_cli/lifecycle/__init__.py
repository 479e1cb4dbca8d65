"""Starting, finding and stopping the daemon."""
