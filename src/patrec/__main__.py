from patrec.cli import main

main()
