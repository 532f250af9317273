"""Listening on a port, and who may come in."""

import secrets
import socket

import uvicorn
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp

from ravine.errors import require

LOOPBACK = ("127.0.0.1", "localhost", "::1")


def listen(host: str, port: int) -> socket.socket:
    """Return a socket that already accepts connections. Port 0 takes any that is free."""
    require(0 <= port < 2**16, "--port", port, "from 0 to 65535")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
    return listener


def answer(application: ASGIApp, listener: socket.socket) -> None:
    """Answer requests until a signal. No address is logged, since one may hold a token."""
    config = uvicorn.Config(application, log_level="error", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])


def refuse_other_sites(request: Request) -> Response | None:
    """Refuse what another site's page sends, even under a name that it points at this computer."""
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    name = host.removesuffix(f":{request.url.port}").strip("[]")
    if name in LOOPBACK and origin in (None, f"http://{host}"):
        return None
    return PlainTextResponse("ravine answers only its own pages, on this computer.", 403)


def is_token(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(), token.encode())
