"""Which redirects a download follows, and which headers it sends to their targets."""

import requests
from urllib3.util import Url, parse_url

from wikidump.errors import WikidumpError
from wikidump.version import VERSION

# The user's contact is personal data. Outside the mirror, only Wikimedia's policy asks for it.
CONTACT_DOMAIN = ".wikimedia.org"


def format_user_agent(contact: str = "") -> str:
    comment = "; ".join(filter(None, ["Wikimedia dumps to Parquet", contact]))
    return f"wikidump/{VERSION} ({comment}) {requests.utils.default_user_agent()}"


class MirrorSession(requests.Session):
    """Follows a redirect out of `base_url` only if a checksum will verify the response."""

    def __init__(self, base_url: str, has_checksum: bool) -> None:
        super().__init__()
        self._base_url, self._has_checksum = base_url, has_checksum

    def rebuild_auth(self, request: requests.PreparedRequest, response: requests.Response) -> None:
        """requests calls this for each redirect, after it has set the cookies."""
        target = parse_url(request.url or "")
        is_external = not target.url.startswith(self._base_url)
        if problem := self._find_problem(target, is_external, parse_url(response.url).scheme):
            location = target._replace(auth=None, query=None).url
            raise WikidumpError(
                f"{self._base_url} redirects to {location!r}, which {problem}. "
                "Choose another --mirror."
            )
        if not is_external:
            super().rebuild_auth(request, response)  # type: ignore[no-untyped-call]
            return
        for header in "Authorization", "Cookie":
            request.headers.pop(header, None)
        if not (target.host or "").endswith(CONTACT_DOMAIN):
            request.headers["User-Agent"] = format_user_agent()

    def _find_problem(self, target: Url, is_external: bool, previous_scheme: str | None) -> str:
        if target.auth:
            return "has credentials in the URL"
        if target.scheme not in ("https", previous_scheme):
            return "is not HTTPS"
        if is_external and not self._has_checksum:
            return "is outside the mirror, for a file with no checksum"
        return ""
