import pytest

from tests.browse.tables import publish_solar_wiki
from wikidump.cli.main import main


@pytest.fixture(scope="session")
def out(tmp_path_factory):
    """A small wiki under the default rules. Tests leave it as it is."""
    return publish_solar_wiki(tmp_path_factory.mktemp("out"))


@pytest.fixture
def wikidump(capsys):
    """Runs a command. Gives its exit code, its output and its messages."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code, *capsys.readouterr()

    return run
