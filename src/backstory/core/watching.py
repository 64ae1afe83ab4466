"""The system's news of changed files."""

from collections.abc import Iterable
from pathlib import Path

import psutil

# The backend that watchfiles documents for direct use. Its `watch` does not say when it has begun to watch.
from watchfiles._rust_notify import RustNotify

FileEvents = RustNotify

# On any other kind of drive, such as a network share or a virtual machine's, an edit may be made from outside unseen.
_LOCAL_FILE_SYSTEMS = "apfs bcachefs btrfs exfat ext2 ext3 ext4 f2fs hfs ntfs overlay refs tmpfs vfat xfs zfs"


def start_watching(folders: Iterable[str], *, recursive: bool, skip_forbidden: bool = False) -> FileEvents | None:
    """Events for these folders, or None if the system is out of watches or a folder has just gone."""
    try:
        return RustNotify(list(folders), False, False, 0, recursive, skip_forbidden)
    except (OSError, RuntimeError):
        return None


def reports_every_edit(folder: Path) -> bool:
    """Whether the folder, with all that is mounted below it, is on a drive of this machine."""
    try:
        drives = {Path(drive.mountpoint): drive for drive in psutil.disk_partitions(all=True)}
    except OSError:
        return False
    own = next((place for place in (folder, *folder.parents) if place in drives), None)
    return own is not None and all(
        drive.fstype.lower() in _LOCAL_FILE_SYSTEMS.split() and "remote" not in drive.opts.split(",")
        for place, drive in drives.items()
        if place == own or place.is_relative_to(folder)
    )
