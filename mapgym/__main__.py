from mapgym.cli import main

main()
