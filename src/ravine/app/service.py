"""A model's predictions over HTTP, in MLflow's scoring protocol."""

import csv
import io
import json
from dataclasses import replace
from importlib.resources import files
from typing import Any

import msgspec
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route

from ravine.app.listening import is_token, refuse_other_sites
from ravine.encoding.records import plain_values
from ravine.errors import InputError
from ravine.limits import MAX_REQUEST_BYTES
from ravine.loading import AnyModel
from ravine.model import Model
from ravine.tables import as_frame, as_kind

Rows = list[dict[str, Any]]


class _Split(msgspec.Struct):
    columns: list[str]
    data: list[list[Any]]


class _Body(msgspec.Struct):
    dataframe_records: Rows | None = None
    dataframe_split: _Split | None = None


def create_service(model: AnyModel, token: str = "") -> Starlette:
    """Return the service. Without a token, it answers only this computer."""

    async def answer(request: Request) -> Response:
        if token and not is_token(request.headers.get("authorization", ""), f"Bearer {token}"):
            return _error(401, "UNAUTHENTICATED", "Send the header Authorization: Bearer TOKEN.")
        if not token and (refusal := refuse_other_sites(request)):
            return refusal
        if request.method != "POST":
            return JSONResponse(_description(model))
        body, kind = await request.body(), request.headers.get("content-type", "").lower()
        interval = request.query_params.get("interval")
        try:
            coverage = msgspec.convert(interval, float | None, strict=False)
            rows = _csv_rows(body) if kind.startswith("text/csv") else _json_rows(body)
            content = msgspec.json.encode({"predictions": _predictions(model, rows, coverage)})
        except (ValueError, csv.Error) as error:
            return _error(400, "BAD_REQUEST", str(error))
        except Exception as error:  # the server would log it, and it might quote a cell
            return _error(500, "INTERNAL_ERROR", repr(error))
        return Response(content, media_type="application/json")

    invocations = Route("/invocations", answer, methods=["POST"], max_body_size=MAX_REQUEST_BYTES)
    routes = [invocations, Route("/openapi.json", answer), Route("/ping", Response("\n"))]
    return Starlette(routes=routes)


def _predictions(model: AnyModel, rows: Rows, coverage: float | None) -> Any:
    values = plain_values(model.columns, (), rows)
    if values is not None and isinstance(model, Model):  # a frame would take most of the time
        added = model.added_columns(values, coverage)
        return [{name: added[name].item(at) for name in added} for at in range(len(rows))]
    frame = as_frame(rows, model.table_names)
    frame.index += 1  # messages count rows from 1
    for name, notation in model.known.notations.items():
        if notation.decimal == "," and name in frame:  # or 1.250 would be taken for thousands
            frame[name] = as_kind(frame[name], "number", (), replace(notation, decimal="."))
    return model.tabulate(frame, coverage).to_dict("records")


def _json_rows(body: bytes) -> Rows:
    match msgspec.convert(json.loads(body), _Body):  # json takes NaN, as pandas' users send it
        case _Body([_, *_] as rows, None):
            return rows
        case _Body(None, _Split(columns, data)):
            return _named(columns, data)
    raise InputError("Send rows as dataframe_records, as dataframe_split, or as text/csv.")


def _csv_rows(body: bytes) -> Rows:
    """Unlike a file, it may hold no notes or totals, so that every line gets its answer."""
    lines = csv.reader(io.StringIO(body.decode("utf-8-sig").rstrip("\r\n"), newline=""))
    return _named(next(lines, []), list(lines))


def _named(columns: list[str], rows: list[list[Any]]) -> Rows:
    if not rows or len(set(columns)) < len(columns):
        raise InputError("Send at least one row, and give each column a name of its own.")
    for number, row in enumerate(rows, 1):
        if len(row) != len(columns):
            raise InputError(f"Row {number} should have {len(columns)} cells, not {len(row)}.")
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _error(status: int, code: str, message: str) -> Response:
    return JSONResponse({"error_code": code, "message": message}, status)


def _description(model: AnyModel) -> Any:
    """Return the OpenAPI document, with this model's inputs."""
    document = json.loads((files(__package__) / "openapi.json").read_bytes())
    row = document["components"]["schemas"]["Row"]
    for column in model.columns:
        kind = "number" if column.kind == "number" and not column.is_clock else "string"
        row["properties"][column.name] = {"type": [kind, "null"], "examples": column.levels[:50]}
        row["required"].append(column.name)
    return document
