"""The app's addresses. A page only shows runs and files, so none waits for any work."""

import mimetypes
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

import jinja2
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import QueryParams
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ravine.app import folder
from ravine.app.controls import COMMANDS, CONTROLS, flag_in, label
from ravine.app.listening import is_token, refuse_other_sites
from ravine.app.workers import EXAMPLES, Workers
from ravine.limits import MAX_UPLOAD_BYTES
from ravine.text import visible

_PAGE_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'"
_FILE_POLICY = "sandbox allow-scripts; frame-ancestors 'self'"  # a report cannot act as the app
_STATIC: Any = [("ravine.app", "static"), ("ravine.report", "templates")]
_TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("ravine.app"), autoescape=True)
_TEMPLATES.globals |= {"commands": COMMANDS, "controls": CONTROLS, "most_bytes": MAX_UPLOAD_BYTES}
_TEMPLATES.filters |= {"flag": flag_in, "label": label, "visible": visible}


def create_app(token: str) -> Starlette:
    """Return the app, for the working directory."""
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    routes = [
        Route("/", partial(_page, template="home")),
        Route("/design", partial(_page, template="design")),
        Route("/tables/{name}", _open_table),
        Route("/tables", _upload, methods=["POST"], max_body_size=MAX_UPLOAD_BYTES),
        Route("/runs", _start, methods=["POST"]),
        Route("/runs/{number:int}", _show),
        Route("/runs/{number:int}/progress", _progress),
        Route("/runs/{number:int}/stop", _stop, methods=["POST"]),
        Route("/runs/{number:int}/delete", _delete, methods=["POST"]),
        Mount("/results", StaticFiles(directory=folder.RESULTS, check_dir=False)),
        Mount("/static", StaticFiles(packages=_STATIC)),
    ]
    mistakes: Any = dict.fromkeys([ValueError, KeyError, OSError, 404], _mistake)
    app = Starlette(routes=routes, exception_handlers=mistakes)
    app.add_middleware(BaseHTTPMiddleware, partial(_guard, token))
    app.state.runs, app.state.workers = folder.Runs(), Workers()
    return app


async def _guard(token: str, request: Request, call_next: RequestResponseEndpoint) -> Response:
    """Trade the printed address's token for a cookie, and refuse a request that has neither."""
    cookie = f"ravine-{request.url.port}"  # a browser shares cookies among ports
    if refusal := refuse_other_sites(request):
        response = refusal
    elif is_token(request.query_params.get("token", ""), token):
        response = RedirectResponse("/" + quote(request.scope["path"].lstrip("/")), 303)
        response.set_cookie(cookie, token, httponly=True, samesite="lax")
    elif is_token(request.cookies.get(cookie, ""), token):
        response = await call_next(request)
    else:
        response = _page(request, "locked", 403)
    is_file = request.scope["path"].startswith("/results/")
    response.headers["Content-Security-Policy"] = _FILE_POLICY if is_file else _PAGE_POLICY
    response.headers.update({"X-Content-Type-Options": "nosniff", "Cache-Control": "no-cache"})
    return response


def _page(request: Request, template: str, status: int = 200, **facts: Any) -> Response:
    facts |= {"runs": request.app.state.runs, "tables": folder.tables(), "folder": Path.cwd()}
    text = _TEMPLATES.get_template(f"{template}.html").render(facts, query=request.query_params)
    return HTMLResponse(text.encode(errors="replace"), status)


def _mistake(request: Request, error: Exception) -> Response:
    status = 400 if isinstance(error, ValueError | OSError) else 404
    return _page(request, "mistake", status, message=str(error) if status == 400 else "")


def _run(request: Request) -> Any:
    return request.app.state.runs[request.path_params["number"]]


def _show(request: Request) -> Response:
    run = _run(request)
    unfinished = "working" if run.running else "refused"
    return _page(request, COMMANDS[run.command]["page"] if run.facts else unfinished, run=run)


def _progress(request: Request) -> Response:
    run = _run(request)
    events = {kind: run.events(kind) for kind in ("progress", "error", "stopped", "told")}
    return JSONResponse({"running": run.running, "started": run.started, **events})


async def _upload(request: Request) -> Response:
    """Keep the body as a table, and answer with its name."""
    with TemporaryDirectory(prefix=".", dir=folder.TABLES) as drafts:
        with (draft := Path(drafts, "table")).open("wb") as file:
            async for piece in request.stream():
                file.write(piece)
        name = request.query_params.get("name", "")
        return JSONResponse(await run_in_threadpool(folder.add_table, draft, name))


async def _open_table(request: Request) -> Response:
    """Show a table. It is read again only if its file has changed."""
    name = request.path_params["name"]
    run = request.app.state.runs.inspection(name)
    if run and name in folder.tables() and (folder.TABLES / name).stat().st_mtime < run.started:
        return RedirectResponse(f"/runs/{run.number}", 303)
    return _started(request, QueryParams(command="inspect", table=name))


async def _start(request: Request) -> Response:
    form = QueryParams(await request.body())
    examples = {path.name: path for path in EXAMPLES.iterdir()}
    for name in form.getlist("example"):  # the last is opened, and any before it come along
        form = QueryParams(command="inspect", table=folder.add_table(examples[name], name))
    return _started(request, form)


def _started(request: Request, form: QueryParams) -> Response:
    run = request.app.state.runs.add(form)
    request.app.state.workers.start(run)
    return RedirectResponse(f"/runs/{run.number}", 303)


async def _stop(request: Request) -> Response:
    if process := _run(request).process:
        process.stdin.close()
    return Response(status_code=204)


async def _delete(request: Request) -> Response:
    request.app.state.runs.delete(_run(request))
    return RedirectResponse("/", 303)
