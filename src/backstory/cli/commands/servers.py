"""Commands that start another door: the MCP server, the web app and the agents' hook."""

import sys
import threading
from contextlib import suppress

import click

from backstory.cli.hooking import answer_hook, run_hook
from backstory.cli.options import command
from backstory.cli.output import present, say, styled, warn
from backstory.core.home import Home


@command("mcp --tools all")
@click.option("--tools", "groups", multiple=True, metavar="all|GROUP,...", help="Offer these beside the default tools.")
def mcp(groups: tuple[str, ...]) -> None:
    """Serve the memory to an agent, over MCP on stdin and stdout."""
    from backstory.mcp.server import serve

    serve(Home(), [group.strip() for given in groups for group in given.split(",")])


@command("ui --port 8000 --no-open")
@click.option("--port", type=click.IntRange(0, 65535), help="Listen on this port; 0: any free one.  [default: 7466]")
@click.option("--open/--no-open", "open_browser", default=True, help="Open a browser (the default), or do not.")
def ui(port: int | None, open_browser: bool) -> None:
    """Open the web app. Only this machine can reach it, and only with the address that it prints."""
    import os
    import webbrowser

    from backstory.web.server import Server

    server = Server(Home(), port)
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


@command("hook claude-code < event.json")
@click.argument("agent", default="")
@click.option("--env", "variables", multiple=True, metavar="NAME=VALUE", help="Set a variable, in any shell.")
def hook(agent: str, variables: tuple[str, ...]) -> None:
    """Answer an agent's hook with a briefing or a known fix. `setup` wires this in.

    Reads the event as JSON on stdin. Whatever happens, it ends within two seconds with status 0.
    """
    if sys.stdout is sys.__stdout__:  # else the process is not ours to end
        run_hook(agent, variables)
    answer_hook(agent, variables)
