from lineage.cli.main import run

run()
