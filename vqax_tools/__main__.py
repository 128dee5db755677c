from vqax_tools.cli import main

main()
