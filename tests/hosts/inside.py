"""Runs one test inside the drivers' namespaces. See conftest.py."""

import os
import sys
from importlib import import_module

if __name__ == "__main__":
    drivers, prefix, product, state, test = sys.argv[1:]
    sys.path.insert(0, drivers)
    import_module("box").enter()  # starts this script again, with an empty environment
    import_module("hosts")  # before pytest puts a folder of the same name on the path
    os.environ.update(
        BACKSTORY_HOST_DRIVERS=drivers,
        BACKSTORY_HOST_PREFIX=prefix,
        BACKSTORY_HOST_PRODUCT=product,
        BACKSTORY_HOST_INSIDE="1",
        HOME=state,
    )
    sys.exit(
        import_module("pytest").main(
            [test, "-qs", "-n0", "--tb=short", "-p", "no:cacheprovider", f"--basetemp={state}"]
        )
    )
