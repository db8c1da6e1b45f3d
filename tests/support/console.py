"""Using the console over HTTP, as a browser without scripts would."""

import html
import re

import httpx


def fields(page, name):
    """The values of the page's fields of this name."""
    return [html.unescape(value) for value in re.findall(rf'name="{name}" value="([^"]*)"', page.text)]


def words(page):
    """What the page says, without its markup."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", page.text)).split())


class Visitor(httpx.Client):
    def __init__(self, url, token=None):
        super().__init__(base_url=url, follow_redirects=True, timeout=60)
        self.csrf = ""
        if token:
            (self.csrf,) = set(fields(self.post("/login", data={"token": token}), "csrf"))

    def submit(self, path, name=None, /, **form):
        """`name` is the class that the form is about."""
        return self.post(path, params=None if name is None else {"name": name}, data={"csrf": self.csrf, **form})
