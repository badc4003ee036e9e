"""Finding a Java that Spark runs on. Uses only the standard library, so set-up can call it too."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from wikidump.errors import WikidumpError

SUPPORTED = (17, 21, 25)
PRIVATE_JAVA = Path(sys.prefix) / "java"  # where bin/setup installs one


class Java(NamedTuple):
    home: Path
    major: int

    @property
    def executable(self) -> Path:
        return self.home / "bin" / "java"


def find_java() -> Java:
    """The first supported one of: JAVA_HOME, PATH, and the one installed by set-up."""
    java_home = os.environ.get("JAVA_HOME")
    executables = [
        java_home and f"{java_home}/bin/java",
        shutil.which("java"),
        PRIVATE_JAVA / "bin" / "java",
    ]
    found = [
        java
        for executable in executables
        if executable and (java := _read_java_version(Path(executable)))
    ]
    for java in found:
        if java.major in SUPPORTED:
            return java
    problem = f"Found Java {found[0].major} in {found[0].home}" if found else "Found no Java"
    versions = ", ".join(map(str, SUPPORTED[:-1])) + f" or {SUPPORTED[-1]}"
    raise WikidumpError(
        f"{problem}; Spark needs Java {versions}. Install it: {get_install_command()}"
    )


def _read_java_version(executable: Path) -> Java | None:
    if not executable.is_file():
        return None
    home = executable.resolve().parents[1]
    release = home / "release"
    if release.is_file():
        report = release.read_text(errors="replace")
    else:  # a launcher, such as macOS's or a version manager's
        command = [str(executable), "-XshowSettings:properties", "-version"]
        report = subprocess.run(command, capture_output=True, text=True, errors="replace").stderr
        if real_home := re.search(r"java\.home = (.+)", report):
            home = Path(real_home[1])
    version = re.search(r'(?:JAVA_VERSION=|version )"(?:1\.)?(\d+)', report)
    return Java(home, int(version[1])) if version else None


def get_install_command() -> str:
    if sys.platform == "darwin":
        return "brew install --cask temurin@21"
    if shutil.which("dnf"):
        return "sudo dnf install java-21-openjdk-headless"
    if shutil.which("pacman"):
        return "sudo pacman -S jre21-openjdk-headless"
    return "sudo apt-get install default-jre-headless"


if __name__ == "__main__":
    try:
        print(java := find_java(), java.executable.stat().st_mtime_ns)
    except WikidumpError as error:
        sys.exit(f"Error: {error}")
