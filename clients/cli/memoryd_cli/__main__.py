from memoryd_cli.main import main

main()
