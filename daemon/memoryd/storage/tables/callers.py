"""Which project a request comes from, and what it may see."""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

from memoryd.storage.db.transaction import Transaction, marks, new_id
from memoryd.storage.tables import project_files
from memoryd_protocol.common import Change, Params
from memoryd_protocol.errors import MemorydError, invalid
from memoryd_protocol.local.places import Place, locate
from memoryd_protocol.local.switch import folder_alias, is_off, switched_off
from memoryd_protocol.project_file import ProjectFile, ProjectSettings
from memoryd_protocol.recall import Reach

# The project of callers with no directory, so that nothing of theirs becomes global by accident.
NO_DIRECTORY = "none:"


class Located(Protocol):
    @property
    def session(self) -> str | None: ...
    @property
    def cwd(self) -> str | None: ...
    @property
    def project(self) -> str | None: ...


@dataclass(frozen=True)
class Caller:
    # None until something is stored there.
    project: str | None
    session: str | None = None
    isolated: bool = False
    off: bool = False
    file: ProjectSettings = project_files.NO_FILE.settings
    # Whether it also sees what the project's other sessions keep to themselves.
    every_session: bool = False

    @property
    def global_only(self) -> bool:
        """Whether the project keeps no memories of its own. Its messages and episodes stay with it."""
        return self.file.scope == "global" and not self.isolated

    def memory_owners(self) -> list[str]:
        return [owner for owner in self.owners() if not (self.global_only and owner.startswith("project:"))]

    def owners(self, reach: Reach | None = None) -> list[str]:
        owners = {
            "global": not self.isolated and "global",
            "project": self.project and f"project:{self.project}",
            "session": self.session and f"session:{self.session}",
        }
        return [owner for scope, owner in owners.items() if owner and reach in (scope, None, "all")]

    def sees(self, reach: Reach | None = None) -> tuple[str, list[Any]]:
        """A condition on `owner` and `project` columns, and its values. Nothing crosses an isolation."""
        if reach == "all" and not self.isolated:
            return "(project IS NULL OR project NOT IN (SELECT id FROM projects WHERE isolated))", []
        owners = self.owners(reach)
        if self.every_session and reach in (None, "session", "all"):
            return f"(owner IN ({marks(owners)}) OR project = ?)", [*owners, self.project]
        return f"owner IN ({marks(owners)})", [*owners]

    def this_side(self) -> tuple[str, list[Any]]:
        """As `sees`, for all that no isolation keeps from it."""
        return replace(self, every_session=True).sees("all")


def find(tx: Transaction, asker: Located) -> Caller:
    """Reads only."""
    if asker.project:
        return _in_named(tx, asker, asker.project)
    project = _of_session(tx, asker) or _recognise(tx, locate(asker.cwd) if asker.cwd else None)
    return _caller(tx, asker, project)


def find_reader(tx: Transaction, asker: Params) -> Caller:
    """As `find`, but whoever looks into a named project leaves their own session's memories behind."""
    caller = find(tx, asker)
    if not asker.project:
        return caller
    # A model can name a project through its tools. A person may look anywhere.
    actual = _whereabouts(tx, asker) if asker.agent else None
    if actual and actual.project != caller.project and (actual.isolated or caller.isolated):
        raise MemorydError("refused", "that project is on the other side of an isolation", "project")
    return replace(caller, session=None)


def enter(tx: Transaction, asker: Located) -> Caller:
    """As `find`, but a new project is made, unless memory is switched off there."""
    if asker.project:
        return find(tx, asker)
    if project := _of_session(tx, asker):
        return _caller(tx, asker, project)
    place = locate(asker.cwd) if asker.cwd else None
    caller = _caller(tx, asker, _recognise(tx, place))
    if caller.off:
        # So that a later request which names only the session is known to come from here.
        if caller.session and (project := caller.project or next(iter(_enclosing(tx, asker.cwd)), None)):
            note_session(tx, replace(caller, project=project), None)
        return caller
    return replace(caller, project=register(tx, place, caller.project))


def enter_to_write(tx: Transaction, asker: Located) -> Caller:
    caller = enter(tx, asker)
    refuse_if_off(caller)
    return caller


def enter_session(tx: Transaction, params: Params) -> Caller:
    if params.session is None:
        raise invalid("session", "is required")
    note_session(tx, caller := enter_to_write(tx, params), params.agent)
    return caller


def refuse_if_off(caller: Caller) -> None:
    if caller.off:
        raise MemorydError(
            "project_off",
            "memory is switched off in this project, so nothing was stored; see `memoryd project on`",
        )


def refuse_if_crossing(caller: Caller, project: str | None) -> None:
    """Words from an isolated project may not be put into a memory outside it."""
    if caller.isolated and (project is None or project != caller.project):
        raise MemorydError(
            "refused", "this project is isolated, so it cannot change a memory outside it", "id"
        )


def in_project(tx: Transaction, project: str, session: str | None = None, cwd: str | None = None) -> Caller:
    listed = switched_off(tx.home)
    [(isolated, folder)] = tx.rows("SELECT isolated, folder FROM projects WHERE id = ?", project)
    off = bool(listed) and (not listed.isdisjoint(aliases_of(tx, project)) or is_off(tx.home, cwd or folder))
    return Caller(project, session, bool(isolated), off, file_at(cwd or folder).settings)


def is_isolated(tx: Transaction, project: str | None) -> bool:
    return bool(project and tx.value("SELECT isolated FROM projects WHERE id = ?", project))


def at_home(tx: Transaction, project: str | None, session: str | None) -> Caller:
    """Who writes on behalf of a stored memory or draft, which may be global."""
    return in_project(tx, project, session) if project else Caller(None, session)


def file_at(cwd: str | None) -> ProjectFile:
    return project_files.load(locate(cwd)) if cwd else project_files.NO_FILE


def named(tx: Transaction, reference: str, field: str = "project") -> str:
    """The project that an id, a name or a directory stands for."""
    if os.path.isabs(reference) and "\0" not in reference:
        found = _recognise(tx, locate(reference))
    else:
        by_name = tx.column("SELECT id FROM projects WHERE name = ?", reference)
        if len(by_name) > 1:
            problem = f"{len(by_name)} projects are named {reference!r}; give an id or a directory"
            raise MemorydError("conflict", problem, field)
        found = by_name[0] if by_name else tx.with_prefix("projects", reference)
    if found is None:
        raise MemorydError(
            "not_found", f"no project is known as {reference!r}; see `memoryd project list`", field
        )
    return found


def register(tx: Transaction, place: Place | None, project: str | None) -> str:
    """Create the project unless it is known, and learn the place's aliases that no other project has."""
    aliases = (place.git_aliases or [folder_alias(place.root)]) if place else [NO_DIRECTORY]
    if project is None:
        project = create(tx, _name(place), place.root) if place else create(tx, "(no directory)")
        # If another project has one of these, it is a repository that used to be at this path.
        point(tx, aliases, project)
    elif not (place and _by_folder(tx, place) and _owner_of(tx, folder_alias(place.root)) != project):
        tx.run("INSERT OR IGNORE INTO project_aliases SELECT value, ? FROM json_each(?)", project, aliases)
    if place:
        tx.run(
            "UPDATE projects SET folder = ?1 WHERE id = ?2 AND folder IS NOT ?1",
            str(place.directory),
            project,
        )
    return project


def create(tx: Transaction, name: str, folder: Path | str | None = None, id: str | None = None) -> str:
    project = id or new_id()
    isolated = _inside_isolation(tx, str(folder) if folder else None)
    tx.insert("projects", {"id": project, "name": name, "isolated": isolated, "created_at": tx.now})
    return project


def point(tx: Transaction, aliases: list[str], project: str) -> None:
    tx.run("INSERT OR REPLACE INTO project_aliases SELECT value, ? FROM json_each(?)", project, aliases)


def aliases_of(tx: Transaction, project: str) -> list[str]:
    return tx.column("SELECT alias FROM project_aliases WHERE project = ? ORDER BY alias", project)


def project_of_session(tx: Transaction, session: str | None) -> str | None:
    project: str | None = tx.value("SELECT project FROM sessions WHERE id = ?", session)
    return project


def note_session(tx: Transaction, caller: Caller, agent: str | None) -> None:
    tx.run(
        "INSERT INTO sessions (id, project, agent, created_at, seen_at) VALUES (?1, ?2, ?3, ?4, ?4)"
        " ON CONFLICT DO UPDATE SET project = ?2, agent = coalesce(?3, agent), seen_at = ?4",
        *(caller.session, caller.project, agent, tx.now),
    )


def _in_named(tx: Transaction, asker: Located, reference: str) -> Caller:
    """Naming a project is no way to carry words out of one that is isolated or switched off."""
    caller = in_project(tx, named(tx, reference), asker.session)
    if not isinstance(asker, Change) or not (actual := _whereabouts(tx, asker)):
        return caller
    if actual.isolated and actual.project != caller.project:
        raise MemorydError("refused", "this project is isolated, so it cannot act in another", "project")
    return replace(caller, off=caller.off or actual.off)


def _whereabouts(tx: Transaction, asker: Located) -> Caller | None:
    """Where a request that names a project comes from, if that is known."""
    known = asker.cwd or project_of_session(tx, asker.session)
    return find(tx, Params(session=asker.session, cwd=asker.cwd)) if known else None


def _caller(tx: Transaction, asker: Located, project: str | None) -> Caller:
    if project:
        return in_project(tx, project, asker.session, asker.cwd)
    isolated, off = _inside_isolation(tx, asker.cwd), is_off(tx.home, asker.cwd)
    return Caller(None, asker.session, isolated, off, file_at(asker.cwd).settings)


def _enclosing(tx: Transaction, cwd: str | None) -> list[str]:
    """The known projects whose folders hold `cwd`, nearest first."""
    folders = (Path(cwd), *Path(cwd).parents) if cwd else ()
    return list(filter(None, (_recognise(tx, locate(str(folder))) for folder in folders)))


def _inside_isolation(tx: Transaction, cwd: str | None) -> bool:
    isolated = tx.column("SELECT id FROM projects WHERE isolated")
    return bool(isolated) and not set(isolated).isdisjoint(_enclosing(tx, cwd))


def _of_session(tx: Transaction, asker: Located) -> str | None:
    """With no directory, or one that is gone (a removed worktree), a known session stays where it was."""
    if asker.session is None or (asker.cwd and os.path.isdir(asker.cwd)):
        return None
    project = project_of_session(tx, asker.session)
    if project and asker.cwd and _recognise(tx, locate(asker.cwd)):
        return None
    return project


def _recognise(tx: Transaction, place: Place | None) -> str | None:
    if place is None:
        return _owner_of(tx, NO_DIRECTORY)
    return (
        _by_folder(tx, place)
        or _owner_of(tx, place.inode_alias)
        or _by_path(tx, place)
        or _owner_of(tx, place.remote_alias)
    )


def _by_folder(tx: Transaction, place: Place) -> str | None:
    return next(filter(None, (_owner_of(tx, folder_alias(folder)) for folder in place.folders)), None)


def _by_path(tx: Transaction, place: Place) -> str | None:
    """A clone of another remote, put where a known repository used to be, is not that project."""
    project = _owner_of(tx, place.path_alias)
    if project and place.remote_alias:
        remotes = [alias for alias in aliases_of(tx, project) if alias.startswith("remote:")]
        if remotes and place.remote_alias not in remotes:
            return None
    return project


def _owner_of(tx: Transaction, alias: str | None) -> str | None:
    project: str | None = alias and tx.value("SELECT project FROM project_aliases WHERE alias = ?", alias)
    return project


def _name(place: Place) -> str:
    """A worktree is named after its main checkout."""
    common = Path((place.path_alias or "").removeprefix("git:"))
    return (common.parent if common.name == ".git" else place.root).name or "/"
