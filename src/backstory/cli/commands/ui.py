import sys
import threading
from contextlib import suppress

import click

from backstory.cli.options import RECALL, command
from backstory.cli.output import present, say, styled, warn

SECTION = RECALL


@command("ui --port 8000 --no-open")
@click.option("--port", type=click.IntRange(0, 65535), help="Listen on this port; 0: any free one.  [default: 7466]")
@click.option("--open/--no-open", "open_browser", default=True, help="Open a browser (the default), or do not.")
def ui(port: int | None, open_browser: bool) -> None:
    """Open the web app. Only this machine can reach it, and only with the address that it prints."""
    import os
    import webbrowser

    from backstory.web.server import Server

    server = Server(port)
    if server.note:
        warn(server.note)
    present({"url": server.address, "port": server.port}, lambda answer: say(str(answer["url"])))
    click.echo(styled("The address signs you in, so keep it to yourself. Ctrl-C stops the app.", dim=True), err=True)
    # Without a desktop, as over SSH, Python would start a text browser in this terminal.
    has_desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & os.environ.keys()
    if open_browser and has_desktop:
        threading.Thread(target=webbrowser.open, args=[server.address_for_browser], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()
