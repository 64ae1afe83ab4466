"""What Wine 8 lacks of Windows. A test that needs it is skipped there, with the gap as its reason."""

import ctypes
import sys

IS_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")

# Each gap, and parts of the ids of the tests that meet it.
GAPS = {
    "runs out of descriptors, as it keeps one for each stat of a locked file": ["test_ten_servers_start_on_one"],
    "runs a git that was built without HTTP": ["test_a_password_reaches_the_git_server"],
    "cannot list a process's sockets": ["test_it_listens_only_on_this_machine"],
    "gives the caller's CPU time as another process's": ["test_a_file_that_would_exhaust_the_parser"],
    "cannot name other processes": ["test_refuses_while_an_agent_is_in_the_project"],
    "ignores a rename that changes only letter case": ["test_other_unicode_form_and_letter_case"],
}
