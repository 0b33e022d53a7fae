from afr.commands.cli import main

main()
