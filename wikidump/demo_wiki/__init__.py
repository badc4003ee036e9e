"""A small wiki on the Solar System, stored as Wikimedia stores its dumps.

scripts/demo_wiki holds its source and builds the files. Its QIDs are made up.
"""

from pathlib import Path

DIRECTORY: Path = Path(__file__).parent / "dump"
FEATURED: str = "Solar System"
