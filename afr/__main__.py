from afr.cli import main

main()
