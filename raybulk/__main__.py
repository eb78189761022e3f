from raybulk.cli import main

main()
