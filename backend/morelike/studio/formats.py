"""The version of what morelike stores in Label Studio and in its task cache."""

from morelike.errors import MorelikeError

FORMAT = 1


class NewerFormatError(MorelikeError):
    """A later morelike wrote this; reading or overwriting it could lose something."""


def check_format(version: object, what: str, newest: int = FORMAT) -> None:
    if isinstance(version, int) and version > newest:
        raise NewerFormatError(
            f"{what} has format {version}, and this morelike reads up to {newest}. Upgrade morelike."
        )
