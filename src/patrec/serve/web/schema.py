"""The OpenAPI document of the model in service."""

from typing import Any

import patrec
from patrec.bulk.writing import csv_line
from patrec.decide.rule import STATUSES
from patrec.serve.judging import example
from patrec.serve.web.holding import Served
from patrec.serve.web.samples import MOST_SAMPLES

Schema = dict[str, Any]

_TEXT, _COUNT = {"type": "string"}, {"type": "integer"}
_MAYBE_TEXT, _MAYBE_NUMBER = {"type": ["string", "null"]}, {"type": ["number", "null"]}
_MEANINGS = {
    "decision": "The class if accepted, else null.",
    "status": "Uncertain is between known classes; unknown is like none of them.",
    "best": "The forced choice: the class of least expected loss.",
    "confidence": "The posterior of best.",
    "risk": "The expected loss of best.",
    "typicality": "The share of held-out known samples that looked at least as strange.",
}


def openapi(served: Served, has_token: bool, max_body: int) -> Schema:
    refusals = {"403": "The Host header is not this server's, or another site's page has posted."}
    refusals |= {"401": "The token is missing or wrong."} if has_token else {}

    def operation(name: str, summary: str, schema: Schema, **more: Any) -> Schema:
        causes = sorted((refusals | more.pop("causes", {})).items())
        replies = {"200": _reply("Done.", schema)}
        replies |= {status: _reply(cause, _named("Refusal")) for status, cause in causes}
        return {"operationId": name, "summary": summary, "responses": replies, **more}

    predict = operation(
        "predict",
        "Decide on one sample or many",
        _object(decisions=_list(_named("Decision")), warnings=_list(_TEXT)),
        description="The reply has a decision for each sample, in order. With Accept: text/csv, "
        "it is the CSV of patrec predict.",
        requestBody=_request(served),
        parameters=[_RECORDING] if served.form.kind == "recordings" else [],
        causes={
            "400": "The body is empty, cut off, or not JSON.",
            "408": "The body did not arrive in time.",
            "413": f"More than {max_body:,} bytes, or {MOST_SAMPLES:,} samples.",
            "415": "The body is neither JSON nor CSV.",
            "422": "The samples do not fit the model.",
        },
    )
    predict["responses"]["200"]["content"]["text/csv"] = {"schema": _TEXT}
    predict["responses"]["200"]["headers"] = {
        "Patrec-Warnings": {"description": "With CSV, the warnings as JSON.", "schema": _TEXT}
    }
    components: Schema = {
        "schemas": {
            "Sample": _sample(served),
            "Decision": _decision(served),
            "Refusal": _object(detail=_TEXT),
        }
    }
    if has_token:
        components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "patrec", "version": patrec.__version__},
        "security": [{"token": []}] if has_token else [],
        "paths": {
            "/predict": {"post": predict},
            "/model": {"get": operation("model", "What the model is, and what it takes", _MODEL)},
            "/health": {
                "get": operation("health", "The model's file, and drift", _object(**_HEALTH))
            },
            "/live": {"get": operation("live", "The latest decisions and readings", _LIVE)},
        },
        "components": components,
    }


def _request(served: Served) -> Schema:
    one, sample, form = _named("Sample"), example(served.model), served.form
    many = _list(one) | {"minItems": 1, "maxItems": MOST_SAMPLES}
    cells = [*sample.values()] if isinstance(sample, dict) else [sample]
    rows = zip(*cells, strict=True) if form.kind == "recordings" else [cells]
    content = {
        "application/json": {
            "schema": {"anyOf": [_object(samples=many), many, one]},
            "example": {"samples": [sample]} if "samples" not in form.names else [sample],
        },
        "text/csv": {
            "schema": _TEXT,
            "example": b"".join(map(csv_line, [form.names, *rows])).decode(),
        },
    }
    return {"required": True, "content": content}


def _sample(served: Served) -> Schema:
    form, text = served.form, served.model.layout_.text
    cells = {name: _MAYBE_TEXT if name in text else _MAYBE_NUMBER for name in form.names}
    by_name = _object(**cells) | {"description": "By name. Null is a gap. Identifiers come back."}
    if form.kind == "strings":
        return {"anyOf": [_TEXT, by_name]}
    by_position: Schema = {"type": "array", "prefixItems": [*cells.values()]}
    by_position |= {"minItems": len(cells), "maxItems": len(cells)}
    row = {"anyOf": [by_name, by_position]}
    if form.kind == "table":
        return row
    by_channel = _object(**{name: _list(_MAYBE_NUMBER) | {"minItems": 1} for name in cells})
    return {"anyOf": [by_channel, _list(row) | {"minItems": 1}]}


def _decision(served: Served) -> Schema:
    classes = served.model.classes_.tolist()
    own: dict[str, Schema] = {
        "decision": {"enum": [*classes, None]},
        "status": {"enum": STATUSES},
        "best": {"enum": classes},
    }
    columns = {name: own.get(name, _MAYBE_NUMBER) for name in served.columns}
    return _object(
        **columns
        | {name: columns[name] | {"description": text} for name, text in _MEANINGS.items()}
    )


def _object(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": [*properties]}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


def _named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


def _reply(description: str, schema: Schema) -> Schema:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


_RECORDING = {
    "name": "recording",
    "in": "query",
    "description": "In CSV, the column that tells the recordings apart.",
    "schema": _TEXT,
}
_IDENTITY: Schema = {"file": _MAYBE_TEXT, "sha256": _MAYBE_TEXT, "loaded": _TEXT}
_HEALTH: Schema = {
    "status": {"enum": ["ok", "stale"], "description": "Stale: the file is not what is served."},
    "problem": _MAYBE_TEXT,
    "model": _object(**_IDENTITY),
    "drift": _object(alarm={"type": "boolean"}, cause=_MAYBE_TEXT, samples=_COUNT),
}
_LIVE = _object(
    **_HEALTH,
    counts=_object(**dict.fromkeys(STATUSES, _COUNT)),
    recent=_list(_object(time={"type": "number"}, answer=_named("Decision"))),
    channels=_COUNT,
    traces=_list(_object(name=_TEXT, values=_list(_MAYBE_NUMBER))),
)
_MODEL = _object(
    **_IDENTITY,
    kind={"enum": ["table", "recordings", "strings"]},
    method=_TEXT,
    classes={"type": "array"},
    features=_list(_TEXT),
    text_features=_list(_TEXT),
    columns=_list(_TEXT),
    summary=_TEXT,
)
