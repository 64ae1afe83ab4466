"""The `[code]` settings."""

from backstory.core.settings import Section


class CodeSettings(Section, frozen=True):
    section = "code"
    max_file_kb: int = 1024  # larger files are left out, and counted in `code status`
    max_files: int = 200_000  # a folder with more text files is refused
    watch: bool = True  # on local drives, servers learn of edits from the system
