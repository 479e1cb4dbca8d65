from __future__ import annotations

import sys

from memoryd_cli.hosts import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path


class DesktopApp(Host):
    """It gets only the MCP server, in the folder where the system keeps an application's settings."""

    lacks = "All but the tools and the MCP server's instructions: nothing is learned or recalled unasked"

    def folder(self) -> Path:
        from pathlib import Path

        from memoryd_cli.integrations.plan import chosen_folder

        if sys.platform == "darwin":
            settings = Path.home() / "Library/Application Support"
        else:
            settings = chosen_folder("XDG_CONFIG_HOME") or Path.home() / ".config"
        return settings / self.default_folder.removeprefix("~/.config/")
