"""The web page's server. `memoryd panel` runs it on a port, and the dsh plugin on a Unix socket."""
