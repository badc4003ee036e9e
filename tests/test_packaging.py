import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ("wikidump", "ingest", "topics")


def test_every_imported_library_is_required():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    required = {re.match(r"[\w-]+", line)[0] for line in project["dependencies"]} | {"py4j"}
    source = "\n".join(p.read_text() for name in PACKAGES for p in (ROOT / name).rglob("*.py"))
    imports = re.findall(r"^ *(?:from (\w+)[\w.]* import|import (\w+))", source, re.MULTILINE)
    owners = packages_distributions()
    for module in set(map("".join, imports)) - {*PACKAGES, *sys.stdlib_module_names}:
        assert required & {name.lower() for name in owners[module]}, module


def test_the_wheel_has_every_file_and_runs_outside_the_checkout(tmp_path):
    others = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "out", "wikidump-demo")
    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=others)
    # This builds the sdist, and then the wheel from that.
    build = [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "site")
        packed = {
            name
            for name in archive.namelist()
            if name.startswith(PACKAGES) and "dist-info" not in name
        }
    walks = (os.walk(source / package, followlinks=True) for package in PACKAGES)
    files = (
        Path(directory, name) for walk in walks for directory, _, names in walk for name in names
    )
    assert packed == {path.relative_to(source).as_posix() for path in files}

    environment = os.environ | {
        "PYTHONPATH": str(tmp_path / "site"),
    }

    def python(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    assert python("-c", "import wikidump; print(wikidump.__file__)").startswith(str(tmp_path))
    assert "Formation" in python("-m", "wikidump", "demo")
    assert "report.html" in python("-m", "wikidump", "report", "wikidump-demo")
