"""The web page's files and words, and the lab's reports."""

from datetime import datetime
from pathlib import Path
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Route

from deixis.front.serve.api import resident_of
from deixis.front.serve.tokens import same
from deixis.front.serve.wire import Refusal, answer
from deixis.packs.replies import LANGUAGES, replies
from deixis.paths import state_dir

_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {file.name: file for file in (Path(__file__).parent / "web").iterdir() if file.suffix in _TYPES}

# A report quotes sentences and tools' words: it gets an origin of its own, far from the token, and no network.
_REPORT_POLICY = (
    "sandbox allow-scripts; default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
    "img-src data:; font-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'"
)


async def file(request: Request) -> Response:
    found = _FILES.get(request.path_params.get("name", "index.html"))
    if found is None:
        raise Refusal(404, "no such file")
    return FileResponse(found, media_type=_TYPES[found.suffix])


async def words(request: Request) -> Response:
    wanted = (part.strip()[:2].lower() for part in request.query_params.get("languages", "").split(","))
    language = next((one for one in wanted if one in LANGUAGES), LANGUAGES[0])
    return answer({"language": language, "words": replies(language, "web")})


def reports(request: Request) -> Response:
    tokens = resident_of(request).tokens
    listed = [
        {
            "name": name.removesuffix(".html"),
            "time": datetime.fromtimestamp(path.stat().st_mtime).astimezone().isoformat(timespec="seconds"),
            "url": f"/reports/{quote(name)}?key={tokens.report(name)}",
        }
        for name, path in _reports().items()
    ]
    return answer({"reports": sorted(listed, key=lambda one: (one["time"], one["name"]), reverse=True)})


def report(request: Request) -> Response:
    name = request.path_params["name"]
    if not same(request.query_params.get("key", ""), resident_of(request).tokens.report(name)):
        raise Refusal(403, "open this report from the page's list")
    if (found := _reports().get(name)) is None:
        raise Refusal(404, "no such report")
    return FileResponse(found, media_type="text/html", headers={"Content-Security-Policy": _REPORT_POLICY})


def _reports() -> dict[str, Path]:
    folder = state_dir() / "lab" / "reports"
    return {path.relative_to(folder).as_posix(): path for path in folder.rglob("*.html") if path.is_file()}


ROUTES = [
    Route("/", file),
    Route("/web/words.json", words),
    Route("/web/{name}", file),
    Route("/assistant/reports", reports),
    Route("/reports/{name:path}", report),
]
