"""The stores of the three dsh plugins: telling them apart, and finding them."""

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path

from memoryd_cli.errors import CommandError
from memoryd_cli.importers.plugins import agent_memory, dsh_memory, memory_vault, plugin_settings
from memoryd_cli.importers.plugins.plugin_database import Database, is_database
from memoryd_cli.importers.plugins.plugin_settings import Config, DshFiles
from memoryd_cli.importers.source import Source

_VAULT = Path("memory-vault/vault.sqlite")
_MEMORY = Path("memory", dsh_memory.FILE_NAME)
_JSON = Path("storages/agent_memory.json")
_DATABASE_SUFFIXES = (".db", ".sqlite", ".sqlite3")


def recognise(path: Path) -> list[Source]:
    """A store, a folder that holds one, or a copy of dsh's home."""
    if path.is_dir():
        files = [path / each for store in (_VAULT, _MEMORY, _JSON) for each in (store, store.name)]
        # Any folder may have a file of such a name.
        return _read_all((file for file in files if file.is_file() and _looks_like_one(file)), {}, {})
    if source := dsh_memory.from_identity_file(path):
        return [source]
    return _read_all([path], {}, {})


def find() -> list[Source]:
    """Not the plugins' backups, which would bring back what was reset on purpose."""
    chosen = os.environ.get("DSH_HOME", "")
    home = Path(chosen if chosen.strip() else "~/.dsh").expanduser().absolute()
    dsh = DshFiles(home)
    vault = dsh.layers(memory_vault.PLUGIN, "memory-vault")
    memory = [*dsh.layers(dsh_memory.PLUGIN, "memory"), dsh.panel("memory")]
    # The vault comes first, since the first to state a setting keeps it and memoryd's defaults are the vault's.
    files = [
        *dsh.paths(vault, "databasePath"),
        home / _VAULT,
        *(folder / _MEMORY for folder in (*dsh.paths(memory, "memoryHome"), home)),
        *(
            folder / _JSON.name
            for folder in dsh.paths(dsh.layers("dsh-storage-json", "storage-json"), "root")
        ),
        home / _JSON,
        *dsh.paths(dsh.layers("dsh-storage-sqlite", "storage-sqlite"), "path"),
        *sorted(file for file in (home / _JSON.parent).glob("*") if file.suffix in _DATABASE_SUFFIXES),
    ]
    return _read_all(files, plugin_settings.merged(vault), plugin_settings.merged(memory))


def _read_all(paths: Iterable[Path], vault: Config, memory: Config) -> list[Source]:
    sources = []
    for path in {path.resolve(): path for path in paths if path.is_file()}.values():
        try:
            source = _read(path, vault, memory)
        except OSError as error:
            raise CommandError(f"{path} cannot be read: {error.strerror}.") from None
        if source:
            sources.append(source)
    return sources


def _looks_like_one(path: Path) -> bool:
    return path.name == _JSON.name or is_database(path)


def _read(path: Path, vault: Config, memory: Config) -> Source | None:
    if not is_database(path):
        if agent_memory.is_json_store(path):
            return agent_memory.from_json(path)
        if path.name in (_VAULT.name, _MEMORY.name, _JSON.name):
            raise CommandError(
                f"{path} is damaged or cut short: it does not begin as the plugin's store does."
            )
        return None
    database = Database(path)
    if source := dsh_memory.from_database(database):
        settings, untranslated = plugin_settings.of_memory(memory)
        return dataclasses.replace(source, settings=settings, untranslated=untranslated)
    return memory_vault.from_database(database, vault) or agent_memory.from_database(database)
