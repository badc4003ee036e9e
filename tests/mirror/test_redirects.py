"""Redirects from one loopback server to another."""

import shutil
import ssl
import subprocess

import pytest

from tests.mirror.layout import XML, publish_export, publish_file, publish_run
from tests.mirror.server import CorruptByte, Disconnect, Status, serve_directory
from wikidump.errors import WikidumpError
from wikidump.mirror import redirects

XML_PATH = f"xxwiki/20260101/xxwiki-20260101-{XML}"


@pytest.fixture
def other_server(root):
    publish_run(root, "20260101")
    with serve_directory(root) as server:
        yield server


@pytest.fixture
def tls_context(tmp_path, monkeypatch):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test -addext"
    arguments = ["subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*command.split(), *arguments], check=True, capture_output=True)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    return context


def test_file_with_checksum_is_resumed_and_verified(root, server, other_server, fetch):
    server.redirect_url = other_server.url
    other_server.inject_faults(XML, CorruptByte(), Disconnect(after=1000))
    assert fetch().files[0].read_bytes() == (root / XML_PATH).read_bytes()
    ranges = [headers["Range"] for headers in other_server.get_requests(XML)]
    assert ranges == [None, None, "bytes=1000-"]


def test_size_request_of_export_follows_redirect(root, server, other_server, fetch):
    publish_export(root, "2026-03-01")
    server.redirect_url = other_server.url
    assert fetch().date == "2026-03-01"
    assert other_server.get_requests("p1p9")


def test_credentials_and_contact_stay_with_mirror(
    tmp_path, server, other_server, fetch, monkeypatch
):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password secret\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("WIKIDUMP_CONTACT", "me@example.org")
    server.extra_headers = other_server.extra_headers = {"Set-Cookie": "session=secret; Path=/"}
    server.redirect_url = other_server.url
    other_server.inject_faults(XML, Status(307, location=f"/{XML_PATH}"), Disconnect(after=10))
    fetch()
    mirror_headers = server.get_requests(XML)[-1]
    assert mirror_headers["Authorization"] and mirror_headers["Cookie"]
    assert "me@example.org" in mirror_headers["User-Agent"]
    assert len(other_server.requests) == 5
    for headers in other_server.get_requests(""):
        assert (headers["Authorization"], headers["Cookie"]) == (None, None)
        assert headers["User-Agent"] == redirects.format_user_agent()


def test_contact_is_sent_to_contact_domain(server, other_server, fetch, monkeypatch):
    monkeypatch.setenv("WIKIDUMP_CONTACT", "me@example.org")
    monkeypatch.setattr(redirects, "CONTACT_DOMAIN", ".0.0.1")
    server.redirect_url = other_server.url
    fetch()
    assert "me@example.org" in other_server.get_requests(XML)[0]["User-Agent"]


@pytest.mark.parametrize(
    ("template", "message"),
    [
        ("http://me:secret@{host}", "has credentials"),
        ("ftp://{host}", "is not HTTPS"),
        ("http://[{host}", "Cannot fetch"),
    ],
)
def test_invalid_location_is_rejected(server, other_server, fetch, template, message):
    server.redirect_url = template.format(host=other_server.url.removeprefix("http://"))
    with pytest.raises(WikidumpError, match=message) as error:
        fetch()
    assert "secret" not in str(error.value)
    assert not other_server.requests


def test_redirect_loop_is_reported(server, other_server, fetch):
    server.redirect_url = other_server.redirect_url = other_server.url
    with pytest.raises(WikidumpError, match="Exceeded 30 redirects"):
        fetch()


def test_https_is_never_downgraded(root, server, other_server, fetch, tls_context):
    with serve_directory(root, tls_context=tls_context) as secure_server:
        server.redirect_url, secure_server.redirect_url = secure_server.url, other_server.url
        for mirror in secure_server, server:
            with pytest.raises(WikidumpError, match="is not HTTPS"):
                fetch(mirror=mirror.url)
        assert not other_server.requests
        secure_server.redirect_url = None
        assert len(fetch().files) == 3


def test_file_without_checksum_is_confined(root, server, other_server, fetch):
    publish_file(root, "other/mediawiki_history/2026-01/xxwiki/2026-01.xxwiki.all-time.tsv.bz2")
    server.inject_faults("all-time", Status(302, location=f"{other_server.url}/history"))
    with pytest.raises(WikidumpError, match="outside the mirror"):
        fetch(jobs=("views",))
    assert not other_server.requests


@pytest.mark.parametrize("fragment", ["xxwiki/", "dumpstatus"])
def test_metadata_is_confined_to_mirror_path(root, other_server, fetch, fragment):
    with serve_directory(root.parent) as parent:
        mirror = f"{parent.url}/mirror"
        for location in (f"{other_server.url}/x", "/outside", "/mirror/%2e%2e/outside"):
            parent.inject_faults(fragment, Status(302, location=location))
            with pytest.raises(WikidumpError, match="outside the mirror"):
                fetch(mirror=mirror)
        assert not other_server.requests + parent.get_requests("outside")
        parent.inject_faults("dumpstatus", Status(302, location="dumpstatus.json"))
        assert len(fetch(mirror=mirror).files) == 3
