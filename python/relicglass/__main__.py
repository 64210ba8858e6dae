from relicglass.cli import main

main()
