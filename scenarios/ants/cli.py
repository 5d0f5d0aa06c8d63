import typer

app = typer.Typer(help="Solve travelling-salesman problems with ant colonies.")
