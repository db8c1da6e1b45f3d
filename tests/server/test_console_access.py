import logging
import secrets

import httpx
import pytest
from flask import Flask

from morelike.server.console import SECTIONS, access
from morelike.studio.api import Studio
from morelike.studio.local import free_port
from morelike.studio.projects import read_project
from tests.support.backends import (
    CLASSES,
    attached,
    ready_report,
    running_backend,
    sample_project,
    settings_of,
    wait_for,
)
from tests.support.console import Visitor, fields, words
from tests.support.people import Person

pytestmark = [pytest.mark.live, pytest.mark.slow]


@pytest.fixture(scope="module")
def member(local_studio):
    return Person.sign_up(local_studio.url)


@pytest.fixture
def backend(studio, tmp_path):
    with running_backend(studio, tmp_path) as running:
        yield running


def routes_of(method, project):
    """Every console address that takes this method, but for those of the login and the static files."""
    app = Flask(__name__, static_folder=None)
    for section in SECTIONS:
        app.register_blueprint(section.routes)
    return [
        rule.build({"project_id": project})[1]
        for rule in app.url_map.iter_rules()
        if method in rule.methods and rule.endpoint.split(".")[0] not in ("layout", "login")
    ]


def test_every_route_needs_a_login_and_every_change_a_manager_and_our_own_form(studio, local_studio, member, tmp_path):
    project = sample_project(studio, size=60)
    settings = attached(studio, project, pages=True)
    with running_backend(studio, tmp_path) as backend:
        ready_report(backend, project)
        stranger, viewer, manager = (Visitor(backend.url, token) for token in (None, member.token, local_studio.token))
        pages, forms = routes_of("GET", project), routes_of("POST", project)
        assert len(pages) > 10 and len(forms) > 10
        form = {"class": CLASSES[0], "action": "pause"}
        for path in pages:
            assert stranger.get(path).url.path == "/login"
            seen = manager.get(path, params={"name": CLASSES[0]})
            assert seen.status_code == 200 and local_studio.token not in seen.text
            assert "default-src 'none'" in seen.headers["Content-Security-Policy"]
            assert seen.headers["Cache-Control"] == "no-store"
            for_managers = path.endswith(("/new", "/seeds"))
            assert viewer.get(path, params={"name": CLASSES[0]}).status_code == (403 if for_managers else 200)
        for path in forms:
            assert stranger.post(path, data=form).url.path == "/login"
            assert viewer.submit(path, format="csv", **form).status_code == (200 if path.endswith("/export") else 403)
            for csrf in ("", viewer.csrf, "é"):
                assert manager.post(path, data={**form, "csrf": csrf}).status_code == 403
            for header in ({"Origin": local_studio.url}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
                assert manager.post(path, data={**form, "csrf": manager.csrf}, headers=header).status_code == 403
        assert "View only" in words(overview := viewer.get(f"/projects/{project}"))
        assert not fields(overview, "action")
    assert settings_of(studio, project) == settings
    assert read_project(studio, project).label_config.count("<Choice ") == 4


def test_both_kinds_of_token_log_in_and_neither_is_kept(backend, local_studio, member, caplog, tmp_path):
    caplog.set_level(logging.DEBUG)
    personal = member.studio.send("POST", "token/")["token"]
    for token in (member.token, f" {personal}\n"):
        visitor = Visitor(backend.url, token)
        assert member.email in words(visitor.get("/"))
        stored = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()).decode(errors="ignore")
        assert token.strip() not in caplog.text + stored + str(visitor.cookies)


def test_a_wrong_token_is_refused_and_not_shown(backend):
    for token in ("", "nonsense-123", "тоken", "eyJhbGciOiJub25lIn0.eyJleHAiOjk5OTk5OTk5OTl9."):
        page = Visitor(backend.url).post("/login", data={"token": token})
        assert (page.status_code, page.cookies) == (400, httpx.Cookies())
        assert "did not accept that token" in page.text and (not token or token not in page.text)
    assert Visitor(backend.url).post("/login", data={"token": "x" * 20_000}).status_code == 413


def test_an_account_outside_the_organization_is_refused(backend, studio, member, monkeypatch):
    listing = studio.get
    monkeypatch.setattr(studio, "get", lambda path, **more: [] if path == "users/" else listing(path, **more))
    assert "not a member" in Visitor(backend.url).post("/login", data={"token": member.token}).text


def test_the_link_logs_in_once_and_a_session_ends(backend, studio, local_studio, monkeypatch):
    project = sample_project(studio, size=20)
    link, first = backend.console.login_link(project), Visitor(backend.url)
    entry = first.get(link, follow_redirects=False)
    assert entry.headers["Location"] == f"/projects/{project}"
    assert {"HttpOnly", "SameSite=Lax"} <= set(entry.headers["Set-Cookie"].split("; "))
    assert list(first.cookies) == [f"morelike_{httpx.URL(backend.url).port}"]
    assert "has been used" in Visitor(backend.url).get(link).text

    cookies = dict(first.cookies)
    first.post("/logout", data={"csrf": fields(first.get("/"), "csrf")[0]})
    assert httpx.get(backend.url, cookies=cookies).status_code == 303

    monkeypatch.setattr(access, "SESSION_SECONDS", 0)
    assert Visitor(backend.url).post("/login", data={"token": local_studio.token}).url.path == "/login"


def test_a_login_leads_only_to_our_own_pages(backend, local_studio):
    for target in ("//elsewhere.invalid", "/\\elsewhere.invalid", "/\t/elsewhere.invalid", "http://elsewhere.invalid"):
        answer = httpx.post(f"{backend.url}/login", params={"next": target}, data={"token": local_studio.token})
        assert answer.headers["Location"] == "/"


def test_only_the_console_checks_the_host(backend):
    for host, status in [("rebound.invalid", 421), ("127.0.0.1.rebound.invalid:80", 421), ("localhost:1", 200)]:
        assert httpx.get(f"{backend.url}/login", headers={"Host": host}).status_code == status
        assert httpx.get(f"{backend.url}/health", headers={"Host": host}).status_code == 200


def test_behind_a_proxy_links_and_the_cookie_follow_the_public_address(studio, local_studio, tmp_path):
    with running_backend(studio, tmp_path, port=(port := free_port()), public_url="https://tools.invalid/morelike"):
        url, headers = f"http://127.0.0.1:{port}", {"Host": "tools.invalid"}
        for path in ("/login", "/morelike/login"):
            assert 'href="/morelike/static/' in httpx.get(url + path, headers=headers).text
        entry = httpx.post(f"{url}/login", data={"token": local_studio.token}, headers=headers)
    assert entry.headers["Location"] == "/morelike/"
    assert {"Secure", "Path=/morelike"} <= set(entry.headers["Set-Cookie"].split("; "))


def test_signing_up_under_a_listed_address_makes_no_manager(studio, local_studio, member, caplog, monkeypatch):
    free = f"{secrets.token_hex(4)}@example.com"
    gate = access.Access(Studio(local_studio.url, local_studio.token), [member.email.upper(), free])
    wait_for(lambda: free in caplog.text)
    monkeypatch.setattr(secrets, "token_hex", lambda size: free[:8] * (size // 4))
    latecomer = Person.sign_up(local_studio.url)
    assert latecomer.email == free
    tokens = member.token, latecomer.token, local_studio.token
    assert [gate.log_in(token).is_manager for token in tokens] == [True, False, False]
