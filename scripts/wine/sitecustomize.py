"""Works round gaps of Wine 8 in every Python process of the tests."""

import _winapi

import apsw


class PollingConnection(apsw.Connection):
    """Wine 8 never wakes a process that waits for a file lock, so SQLite is made to ask again instead."""

    def set_busy_timeout(self, milliseconds):
        super().set_busy_timeout(milliseconds)
        self.setlk_timeout(0, 0)


apsw.Connection = PollingConnection
del _winapi.CopyFile2  # calling it crashes, and shutil does without it
