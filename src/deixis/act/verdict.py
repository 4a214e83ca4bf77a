"""What a result really says. Many servers report a failure inside a successful reply."""

import re
from dataclasses import replace

from deixis.table.model import Risk
from deixis.table.source import Result, Status

_ERROR_KEYS = {"error", "errors", "message", "detail", "details", "code", "status", "type"}
_ERROR_TEXT = re.compile(r"\W{0,4}((error|erreur|fatal|failed|failure|[ée]chec)\s*:|traceback \(most recent)", re.I)
_FAILED_TEXT = re.compile(r"\W{0,4}(error |erreur |failed to|unable to|could not|cannot|impossible d|[ée]chec d)", re.I)
_FAILED = {"error", "failed", "failure"}
_STARTED = {"accepted", "queued", "pending", "in_progress", "submitted"}


def judged(result: Result, risk: Risk) -> Result:
    """The result with its true status. A read may well report a thing whose state is "failed"."""
    if result.status is not Status.DONE or result.worded:
        return result
    reads, body = risk is Risk.READ, result.data
    if isinstance(body, dict):
        state = str(body.get("status", "")).lower()
        refused = body.get("success") is False or body.get("ok") is False
        complains = bool(body.get("error") or body.get("errors")) or state in _FAILED
        only_complains = body.keys() <= _ERROR_KEYS and (bool(body.get("error")) or state == "error")
        if refused or (only_complains if reads else complains and body.get("success") is not True):
            return replace(result, status=Status.FAILED)
        if not reads and state in _STARTED:
            return replace(result, status=Status.STARTED)
    elif body is None:
        document = reads and "\n" in result.text.strip()
        if (_ERROR_TEXT.match(result.text) and not document) or (not reads and _FAILED_TEXT.match(result.text)):
            return replace(result, status=Status.FAILED)
    return result
