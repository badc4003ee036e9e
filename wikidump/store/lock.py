"""One writer at a time in OUT, on any file system.

Each run writes a lock file of its own and then looks for others, so two that start together
cannot both proceed. The lock file of a terminated run is removed.
"""

import json
import socket
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil

from wikidump import storage
from wikidump.errors import WikidumpError

HEARTBEAT_SECONDS = 20
HEARTBEAT_TIMEOUT_SECONDS = 120


@contextmanager
def acquire_lock(directory: str, out: str) -> Iterator[None]:
    lock_uri = f"{directory}/{uuid.uuid4().hex}.json"
    process = psutil.Process()
    owner = {"host": socket.gethostname(), "pid": process.pid, "started": process.create_time()}
    content = json.dumps(owner).encode()
    released = threading.Event()

    def renew_lock() -> None:
        while not released.wait(HEARTBEAT_SECONDS):
            with suppress(OSError):
                storage.write_atomically(lock_uri, content)

    heartbeat = threading.Thread(target=renew_lock, daemon=True)
    heartbeat.start()
    try:
        storage.write_atomically(lock_uri, content)
        for other in storage.list_directory(directory):
            if other.uri != lock_uri and other.name.endswith(".json"):
                with suppress(FileNotFoundError):
                    _raise_if_held(other, out)
                    storage.remove_path(other.uri)
        yield
    finally:
        released.set()
        heartbeat.join()
        storage.remove_path(lock_uri)


def _raise_if_held(lock: storage.Entry, out: str) -> None:
    try:
        owner = json.loads(storage.read_bytes(lock.uri))
    except ValueError:  # truncated by a power failure
        return
    if owner["host"] == socket.gethostname():
        is_held = _is_running(owner["pid"], owner["started"])
    else:
        is_held = time.time() - lock.modified_ns / 1e9 < HEARTBEAT_TIMEOUT_SECONDS
    if is_held:
        raise WikidumpError(
            f"{out} is busy: another run is writing to it (process {owner['pid']} on "
            f"{owner['host']}). Wait for it to end, or use another output directory."
        )


def _is_running(pid: int, started: float) -> bool:
    try:
        process = psutil.Process(pid)
        return abs(process.create_time() - started) < 2 and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
