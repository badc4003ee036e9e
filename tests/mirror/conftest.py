import pytest

from tests.mirror.server import serve_directory
from wikidump.mirror import client
from wikidump.mirror.job import download
from wikidump.options import DownloadOptions
from wikidump.progress import Progress


@pytest.fixture(autouse=True)
def disable_backoff(monkeypatch):
    monkeypatch.setattr(client, "INITIAL_BACKOFF_SECONDS", 0)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "mirror").mkdir()
    return tmp_path / "mirror"


@pytest.fixture
def directory(tmp_path):
    return tmp_path / "downloads"


@pytest.fixture
def server(root):
    with serve_directory(root) as server:
        yield server


@pytest.fixture
def fetch(server, directory):
    """Calls `download` into `directory`, from the loopback mirror."""

    def fetch_wiki(wiki="xxwiki", progress=None, **options):
        options = DownloadOptions(**{"date": None, "mirror": server.url} | options)
        return download(wiki, directory, options, progress or Progress())

    return fetch_wiki
