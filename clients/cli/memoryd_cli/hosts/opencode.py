from __future__ import annotations

from memoryd_cli.hosts import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

    from memoryd_cli.integrations.plan import Plan
    from memoryd_protocol.local.home import Home


class OpenCode(Host):
    name = program = "opencode"
    title = "OpenCode"
    default_folder = "~/.config/opencode"

    changes = "`plugins/memoryd.js`, which imports the installed plugin, so upgrades reach it"
    lacks = "The line in `opencode run`; a change of tools before its next start"
    tested = "1.19.5, as `opencode run` and in a terminal"

    importer, log_name = "opencode_sessions", "database"

    def folder(self) -> Path:
        return self._within("XDG_CONFIG_HOME", "~/.config")

    def logs(self) -> list[Path]:
        # Beside it are whole repositories, whose Markdown is not the user's.
        return sorted(self._within("XDG_DATA_HOME", "~/.local/share").glob("opencode*.db"))

    def plan(self, home: Home, remove: bool) -> Plan:
        from memoryd_cli.integrations import opencode

        return opencode.plan(self.folder(), home, remove)

    def _within(self, variable: str, default: str) -> Path:
        from pathlib import Path

        from memoryd_cli.integrations.plan import chosen_folder

        return (chosen_folder(variable) or Path(default).expanduser()) / self.name


HOST = OpenCode()
