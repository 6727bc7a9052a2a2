from hsym._cli import main

main()
