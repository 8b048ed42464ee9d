from treecli.cli.main import run

run()
