"""What Wine 8 lacks of Windows. Tests that need it are skipped there, by name."""

import sys

# A part of a test's id, and the gap.
GAPS = {
    "core/test_git.py": "there is no git.exe",
    "test_the_endpoint_is_asked_in_batches": "OpenSSL fails to start",
    "test_a_text_that_the_endpoint_finds_too_long": "OpenSSL fails to start",
    "test_a_model_on_this_machine_is_not_asked": "OpenSSL fails to start",
}


def is_wine():
    if sys.platform != "win32":
        return False
    import ctypes

    return hasattr(ctypes.windll.ntdll, "wine_get_version")
