from scenarios.cli.main import main

main()
