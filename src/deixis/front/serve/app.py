"""The HTTP application: every route, behind the gate."""

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp

from deixis.errors import DeixisError
from deixis.front.serve import api, page
from deixis.front.serve.dropin import ollama, openai
from deixis.front.serve.dropin.endpoint import Endpoint
from deixis.front.serve.gate import Gate
from deixis.front.serve.resident import Resident
from deixis.front.serve.wire import Refusal, refuse


def build_app(resident: Resident) -> ASGIApp:
    app = Starlette(
        routes=[*api.ROUTES, *page.ROUTES, *ollama.ROUTES, *openai.ROUTES],
        exception_handlers=dict.fromkeys((DeixisError, HTTPException, Exception), _refusal),
    )
    app.state.resident, app.state.endpoint = resident, Endpoint(resident)
    return Gate(app, resident.policy)


async def _refusal(request: Request, error: Exception) -> Response:
    path = request.scope["path"]
    if isinstance(error, HTTPException):
        return refuse(path, Refusal(error.status_code, f"Deixis does not serve {request.method} {path[:100]}"))
    return refuse(path, error if isinstance(error, DeixisError) else Refusal(500, "internal error: see its log"))
