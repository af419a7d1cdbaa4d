from saturate.cli import main

main()
