"""The HTTP calls. Each either answers, or says whether trying it again could help."""

import http.client
import json
import urllib.error
import urllib.parse
import urllib.request
from typing import Any

# A service that takes longer is taken to be away. Sending a batch twice is harmless.
_REQUEST_TIMEOUT_SECONDS = 10.0
# These blame what was sent. Any other status, such as a proxy's 404 during a deploy, may pass.
_REFUSALS = {400, 403, 409, 413, 422}


class Refused(Exception):
    """The same request would be refused again."""


class Unavailable(Exception):
    """The same request may succeed later."""

    def __init__(self, cause: str, retry_after_seconds: float = 0) -> None:
        super().__init__(cause)
        self.retry_after_seconds = retry_after_seconds


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would follow with a GET, which drops the events and hands the token to the new address."""

    def redirect_request(self, *_: object, **__: object) -> None:
        return None


class Service:
    def __init__(self, url: str, token: str | None) -> None:
        parts = urllib.parse.urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.username:
            raise ValueError("turnline's URL must look like http://127.0.0.1:7411")
        self._url = url.rstrip("/")
        self._headers = {"Content-Type": "application/json"}
        if token:
            self._headers["Authorization"] = f"Bearer {token.strip()}"
        self._opener = urllib.request.build_opener(_NoRedirects)

    def post_events(self, bodies: list[bytes]) -> list[dict[str, Any]]:
        """Stores all of the events or none, and returns a result for each."""
        return self._call("/v1/events", b"[" + b",".join(bodies) + b"]", "results")

    def newest_turns(self, conversation_id: str) -> list[dict[str, Any]]:
        return self._call(f"/v1/conversations/{urllib.parse.quote(conversation_id, safe='')}/turns", None, "items")

    def _call(self, path: str, body: bytes | None, list_name: str) -> list[dict[str, Any]]:
        request = urllib.request.Request(self._url + path, body, self._headers)
        try:
            with self._opener.open(request, timeout=_REQUEST_TIMEOUT_SECONDS) as reply:
                return [dict(item) for item in json.load(reply)[list_name]]
        except urllib.error.HTTPError as reply:
            with reply:
                cause = f"{reply.code} {_detail(reply)}"
            if reply.code in _REFUSALS or (body is None and reply.code == 404):
                raise Refused(cause) from None
            retry_after = reply.headers.get("Retry-After", "")
            raise Unavailable(cause, int(retry_after) if retry_after.isdecimal() else 0) from None
        except (OSError, http.client.HTTPException) as error:
            raise Unavailable(str(error)) from None
        except (ValueError, KeyError, TypeError):
            raise Unavailable("the reply is not turnline's; check the URL and the token") from None


def _detail(reply: urllib.error.HTTPError) -> str:
    try:
        return str(json.load(reply)["detail"])
    except (OSError, http.client.HTTPException, ValueError, KeyError, TypeError):
        return str(reply.reason)
