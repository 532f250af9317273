"""`ravine app` and `ravine serve`"""

import os
import secrets
import webbrowser
from pathlib import Path
from threading import Thread
from typing import Annotated
from urllib.parse import quote

import typer

from ravine.cli import console
from ravine.cli.options import ModelFile, flag, option
from ravine.errors import InputError


def open_app(
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="A table to open.")] = None,
    port: int = option("Default: any that is free.", default=0),
    no_browser: bool = flag("Only print the address."),
    folder: Path = option("Where all is kept. Default: ~/ravine.", "DIR", Path("~/ravine")),
) -> None:
    """Open ravine in the browser, on this computer alone."""
    from ravine.app.folder import add_table
    from ravine.app.listening import answer, listen
    from ravine.app.pages import create_app
    from ravine.app.workers import compile_kernels

    source, token = file.absolute() if file else None, secrets.token_urlsafe(24)
    folder.expanduser().mkdir(parents=True, exist_ok=True)
    os.chdir(folder.expanduser())
    application, listener = create_app(token), listen("127.0.0.1", port)
    page = f"tables/{quote(add_table(source, source.name))}" if source else ""
    address = f"http://127.0.0.1:{listener.getsockname()[1]}/{page}?token={token}"
    if not no_browser:  # other users can read its command line, but not this file
        opener = Path("open-ravine.html").absolute()
        opener.touch(0o600)
        opener.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
        Thread(target=webbrowser.open, args=[opener.as_uri()], daemon=True).start()
    Thread(target=compile_kernels, daemon=True).start()
    console.tell(f"Open {address}", f"Your work is kept in {Path.cwd()}. Ctrl-C ends the app.")
    answer(application, listener)


def serve(
    model_file: ModelFile,
    host: str = option("Default: 127.0.0.1. Any other needs RAVINE_TOKEN.", "H", "127.0.0.1"),
    port: int = option("Default: 8080.", default=8080),
) -> None:
    """Answer requests for a model's predictions over HTTP, as MLflow's server does."""
    from ravine.app.listening import LOOPBACK, answer, listen
    from ravine.app.service import create_service
    from ravine.loading import load_model
    from ravine.prediction import load_kernel

    token = os.environ.get("RAVINE_TOKEN", "").strip()
    if host not in LOOPBACK and not token:
        raise InputError(f"Other computers could reach {host!r}. Set RAVINE_TOKEN to a secret.")
    service, listener = create_service(load_model(model_file), token), listen(host, port)
    load_kernel()
    console.tell(f"Serving {model_file} at http://{host}:{listener.getsockname()[1]}")
    answer(service, listener)
