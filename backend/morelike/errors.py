"""Errors whose message is written for the user: it names the cause and the fix."""


class MorelikeError(Exception):
    """Shown as it is, without a traceback, by the command line, the console and `status`: word it for all three."""


class InputError(MorelikeError, ValueError):
    """A value, setting or file that cannot be used."""


class MissingExtraError(MorelikeError):
    """An optional dependency is not installed."""

    def __init__(self, feature: str, extra: str) -> None:
        super().__init__(f"{feature} needs the '{extra}' extra. In morelike's folder, run: pip install '.[{extra}]'")
