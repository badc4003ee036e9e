from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from wikidump.progress import Progress
from wikidump.spark.engine import Engine

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The directory of real dumps and reference tools, which is not part of the project."""
    directory = Path(__file__).resolve().parents[2] / "shared"
    if not (directory / "data").is_dir():
        pytest.skip("needs the real dumps in ../shared")
    return directory


@pytest.fixture(scope="session")
def spark():
    """One JVM for all tests, started on first use. It stands for a user's own session too."""
    with Engine(Progress(), master="local[2]") as engine:
        engine.start(0)
        yield engine.shared_session


@pytest.fixture
def notes():
    """What the commands of this test have told the user."""
    return []


@pytest.fixture
def engine(spark, notes):
    progress = Progress()
    progress.log = notes.append
    return Engine(progress, spark)
