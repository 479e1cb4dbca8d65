"""One module per subcommand; `memoryd_cli.app` lists them."""
