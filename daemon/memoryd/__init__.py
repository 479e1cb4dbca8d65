"""The memoryd daemon. Its modules are internal; programs use `memoryd_client`."""
