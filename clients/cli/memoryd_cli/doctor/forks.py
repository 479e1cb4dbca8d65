"""A fork is not joined to its upstream unasked, since it may have gone its own way."""

import shlex
from collections.abc import Iterator

from memoryd_cli.doctor.finding import Verdict, note
from memoryd_cli.doctor.patient import ANSWER_SECONDS, Patient
from memoryd_client import Client
from memoryd_protocol import methods
from memoryd_protocol.local import places
from memoryd_protocol.projects import ListProjects, Projects


def unlinked(patient: Patient) -> Iterator[Verdict]:
    if patient.status and patient.directory:
        with Client(patient.home.root, timeout=ANSWER_SECONDS) as client:
            known = client.request(methods.PROJECT_LIST, ListProjects(cwd=patient.directory))
        if suggestion := advice(known, patient.directory):
            yield note(*suggestion)


def advice(known: Projects, directory: str) -> tuple[str, str] | None:
    upstream = set(places.locate(directory).upstream_aliases)
    for project in known.projects:
        if project.id != known.current and upstream.intersection(project.aliases):
            is_unique = [each.name for each in known.projects].count(project.name) == 1
            target = shlex.quote(project.name if is_unique else project.id)
            return (
                f"This is a fork of {project.name}.",
                f"To share its memory, run `memoryd project link {target}`.",
            )
    return None
