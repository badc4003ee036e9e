from wikidump.cli.main import main

main()
