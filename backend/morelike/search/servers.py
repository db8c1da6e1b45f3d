"""Where a search server is, and how to be let in. Importing this loads nothing heavy."""

from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from morelike.errors import InputError, MorelikeError


class SearchError(MorelikeError):
    """The search server cannot be reached, refuses a request, or answers only in part."""


@dataclass(frozen=True)
class SearchServer:
    """An Elasticsearch or OpenSearch cluster. `url` may hold a user and password, so only `address` is ever shown."""

    url: str = field(repr=False)
    api_key: str | None = field(default=None, repr=False)
    ca_file: Path | None = None

    def __post_init__(self) -> None:
        try:
            parts = urlsplit(self.url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        # An "@" in the path is the end of a password that holds a "/", and must not be shown as part of the address.
        if not valid or parts.query or parts.fragment or "@" in parts.path:
            raise InputError(
                "The search server's URL must look like http://localhost:9200 or https://USER:PASSWORD@HOST:9200, "
                "with special characters in the password percent-encoded."
            )
        if self.api_key and self.login:
            raise InputError("The search server has both an API key and a user in its URL. Give only one.")
        if self.api_key and not (self.api_key.isascii() and self.api_key.isprintable() and " " not in self.api_key):
            raise InputError("The search server's API key holds a space or a stray character. Give its encoded form.")
        if self.ca_file and parts.scheme != "https":
            raise InputError(f"A CA file is given, but {self.address} does not use TLS. Start the URL with https://.")
        if self.ca_file and not Path(self.ca_file).is_file():
            raise InputError(f"The search server's CA file {self.ca_file} does not exist. Give the path of a PEM file.")

    @property
    def address(self) -> str:
        """The URL without its user and password."""
        parts = urlsplit(self.url)
        port = "" if parts.port else ":443" if parts.scheme == "https" else ":80"
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{port}{parts.path.rstrip('/')}"

    @property
    def login(self) -> tuple[str, str] | None:
        parts = urlsplit(self.url)
        return (unquote(parts.username), unquote(parts.password or "")) if parts.username else None
