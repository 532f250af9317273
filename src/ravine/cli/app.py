"""The commands, and what they all do with a mistake."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import typer

import ravine
from ravine.cli import console
from ravine.cli.explain import explain, inspect_file
from ravine.cli.fit import evaluate, fit
from ravine.cli.map import map_table
from ravine.cli.optimize import SuggestCommand, design, optimize, suggest
from ravine.cli.parsing import for_typer
from ravine.cli.predict import export, predict, score
from ravine.cli.servers import open_app, serve
from ravine.cli.trace import trace
from ravine.errors import InputError, TrainingError

app = typer.Typer(
    help=ravine.__doc__,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help starts sooner, and a user's text in an error stays text
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


@app.callback(invoke_without_command=True, subcommand_metavar="COMMAND [ARGS]...")
def _options(version: bool = typer.Option(False, "--version", help="Show the version.")) -> None:
    if version:
        console.say(f"ravine {ravine.__version__}")
        raise typer.Exit
    console.show_notices()


@contextmanager
def _with_exit_status() -> Iterator[None]:
    # Python's default for SIGTERM skips every `finally`, and so would leave a file's draft behind.
    earlier = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
        sys.stdout.flush()
    except KeyboardInterrupt:
        raise typer.Exit(console.INTERRUPTED) from None
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        console.discard(sys.stdout)
    except (InputError, OSError) as error:
        console.tell("Error: " + str(error))
        raise typer.Exit(2) from None
    except (TrainingError, MemoryError) as error:
        cause = "Out of memory. " if isinstance(error, MemoryError) else ""
        console.tell("Error: " + cause + str(error))
        raise typer.Exit(1) from None
    finally:
        signal.signal(signal.SIGTERM, earlier)


def _register(name: str, command: Callable[..., None], parser: Any = None) -> None:
    app.command(name, cls=parser)(_with_exit_status()(for_typer(command)))


_register("app", open_app)
_register("fit", fit)
_register("predict", predict)
_register("score", score)
_register("evaluate", evaluate)
_register("explain", explain)
_register("optimize", optimize)
_register("design", design)
_register("suggest", suggest, SuggestCommand)
_register("map", map_table)
_register("trace", trace)
_register("export", export)
_register("serve", serve)
_register("inspect", inspect_file)
