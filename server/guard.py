"""Who may use a control port: local programs and its own pages, or whoever has the token."""

import base64
import hmac

from aiohttp import hdrs, web
from aiohttp.typedefs import Handler, Middleware

from .addresses import TOKEN_VARIABLE, is_loopback

#: Names the one route that a link on another site, such as a notebook, may open: a page that holds no data.
LINKABLE = "linkable"


def refusal(kind: type[web.HTTPException], reason: str) -> web.HTTPException:
    return kind(text=web.json_response({"error": reason}).text, content_type="application/json")


def _offered_token(request: web.Request) -> str:
    """A bearer token or, for clients that take nothing but a URL, the password in it."""
    scheme, _, credentials = request.headers.get(hdrs.AUTHORIZATION, "").partition(" ")
    if scheme.lower() == "bearer":
        return credentials
    try:
        return base64.b64decode(credentials).decode().partition(":")[2]
    except ValueError:
        return ""


def _comes_from_another_site(request: web.Request) -> bool:
    origin = request.headers.get(hdrs.ORIGIN)
    if origin is not None and origin.lower().partition("://")[2] != request.host.lower():
        return True
    if request.match_info.route.name == LINKABLE and request.headers.get("Sec-Fetch-Dest") == "document":
        return False
    return request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")


def guard(bound_to: str, token: str | None) -> Middleware:
    if not token and not is_loopback(bound_to):
        raise ValueError(
            f"a control port on {bound_to or 'all addresses'} needs a token: set {TOKEN_VARIABLE}"
        )

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        # A page elsewhere can reach loopback through a name of its own, but cannot hide that name.
        host = request.host.lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if is_loopback(bound_to) and hdrs.HOST in request.headers and not is_loopback(name):
            raise refusal(web.HTTPForbidden, "the Host header must name loopback")
        if _comes_from_another_site(request):
            raise refusal(web.HTTPForbidden, "requests from other sites' pages are refused")
        if token and not hmac.compare_digest(
            _offered_token(request).encode(errors="replace"), token.encode()
        ):
            error = refusal(web.HTTPUnauthorized, "send the token as `Authorization: Bearer TOKEN`")
            error.headers[hdrs.WWW_AUTHENTICATE] = 'Basic realm="driftbed"'
            raise error
        return await handler(request)

    return check
