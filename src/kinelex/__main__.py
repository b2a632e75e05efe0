from kinelex.cli import run

run()
