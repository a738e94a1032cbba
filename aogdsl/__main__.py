from aogdsl.cli import main

main()
