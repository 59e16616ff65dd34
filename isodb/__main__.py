from isodb.cli import main

main()
