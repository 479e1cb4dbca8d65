"""Finding the older memory plugins that dsh would load beside ours."""

import json
from pathlib import Path

from memoryd_cli.integrations.dsh_patch import FILE_NAME, ROW_ID, PatchFile, Row, inserted_rows
from memoryd_cli.integrations.plan import UnfitFileError, content_of
from memoryd_cli.integrations.text_file import LayoutError

# Each package, and the id of the row that it adds as a bundle.
_ROW_IDS = {"dsh-agent-memory": "agent-memory", "dsh-memory": "memory", "dsh-memory-vault": "memory-vault"}


def warnings(dsh_home: Path, shared_entries: list[Row]) -> list[str]:
    shared = dsh_home / FILE_NAME
    found = {package: [f"remove its row from {shared}"] for package in _enabled(shared_entries)}
    everywhere = set(found)
    for profile in sorted(dsh_home.glob("profiles/*/")):
        bundles = [package for package in _bundles(profile) if package in _ROW_IDS]
        bundled = [{"insert": [{"id": _ROW_IDS[package], "name": package}]} for package in bundles]
        for package in _enabled([*bundled, *_entries(profile), *shared_entries]):
            if package in bundles:
                remedy = f"run `dsh plugin --profile {profile.name} remove {package}`"
            elif package not in everywhere:
                remedy = f"remove its row from {profile / FILE_NAME}"
            else:
                continue
            found.setdefault(package, []).append(remedy)
    return [
        f"dsh also loads {package}, so the model gets two memories and their tools may clash. "
        f"To unload it, {' and '.join(remedies)}"
        for package, remedies in found.items()
    ]


def _enabled(entries: list[Row]) -> list[str]:
    """The old packages that are left switched on once the entries have been applied in order."""
    rows: list[Row] = []
    for entry in entries:
        rows += [dict(row) for row in inserted_rows(entry) if row.get("id") != ROW_ID]
        for row in rows:
            if "disabled" in entry and "id" in entry and row.get("id") == entry["id"]:
                row["disabled"] = entry["disabled"]
    # A name may be a path into the package.
    names = [str(row.get("name")) for row in rows if str(row.get("disabled")).lower() != "true"]
    return [package for package in _ROW_IDS if any(package in name.split("/") for name in names)]


# A profile's files are only read for a warning, so one that is broken does not stop the setup.
def _bundles(profile: Path) -> list[str]:
    try:
        manifest = json.loads((profile / "package.json").read_bytes())
        return [str(package) for package in manifest["dsh"]["profile"]["bundles"]]
    except (OSError, ValueError, LookupError, TypeError):
        return []


def _entries(profile: Path) -> list[Row]:
    try:
        return PatchFile(content_of(profile / FILE_NAME)).entries
    except (UnfitFileError, LayoutError):
        return []
