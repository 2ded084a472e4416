"""Signs the tokens with which a browser reads its user's rows."""

import base64
import hmac
import json
import time
from collections.abc import Iterable


def viewer_token(
    secret: str,
    user_id: str | int | None = None,
    *,
    projects: Iterable[str] = (),
    edit: bool = False,
    ttl_seconds: float = 3600,
) -> str:
    """Signs a viewer token with the service's `auth.jwt_secret`.

    It reads the user's rows, and also every row of `projects`, whoever owns it. With `edit` it may edit and delete
    the user's own rows.
    """
    claims: dict[str, object] = {"aud": "turnline", "exp": int(time.time() + ttl_seconds)}
    if user_id is not None:
        claims["sub"] = str(user_id)
    # A lone string would otherwise grant one project for each of its letters.
    project_ids = [projects] if isinstance(projects, str) else list(projects)
    if project_ids:
        claims["projects"] = project_ids
    if edit:
        claims["edit"] = True
    if not secret:
        raise ValueError("a viewer token needs the service's auth.jwt_secret")
    if user_id in (None, "") and not project_ids:
        raise ValueError("a viewer token needs a user_id or a project")

    header = _base64url(json.dumps({"alg": "HS256", "typ": "JWT"}).encode())
    signed = f"{header}.{_base64url(json.dumps(claims).encode())}"
    signature = hmac.digest(secret.encode(), signed.encode(), "sha256")
    return f"{signed}.{_base64url(signature)}"


def _base64url(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
