import typer

import benchmarks.affect
from benchmarks.affect.choices import choices
from benchmarks.affect.cost import cost
from benchmarks.affect.couples import couples
from benchmarks.affect.live import live
from benchmarks.affect.speed import speed

app = typer.Typer(help=benchmarks.affect.__doc__, add_completion=False)
for command in (live, cost, choices, couples, speed):
    app.command()(command)


@app.callback(invoke_without_command=True)
def default(context: typer.Context) -> None:
    if context.invoked_subcommand is None:
        live()


app()
