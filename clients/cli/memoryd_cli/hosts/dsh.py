from __future__ import annotations

from memoryd_cli.hosts import Host

TYPE_CHECKING = False
if TYPE_CHECKING:
    from memoryd_cli.integrations.plan import Plan
    from memoryd_protocol.local.home import Home


class Dsh(Host):
    name = program = "dsh"
    title = "DeepSeek Harness"
    folder_variable, default_folder = "DSH_HOME", "~/.dsh"

    changes = (
        "A first entry in `cordis.patch.yml`; `memoryd-loader.mjs`, which imports the installed plugin, "
        "so upgrades reach it"
    )
    tested = "0.2.1-rc.2; the web page of 0.1.0-rc.8"

    log_folders = ("sessions",)

    def plan(self, home: Home, remove: bool) -> Plan:
        from memoryd_cli.integrations import dsh

        return dsh.plan(self.folder(), home, remove)


HOST = Dsh()
