"""The agents' programs that are lent as models. None is run."""

import shutil
from collections.abc import Iterator

from memoryd_cli.doctor.finding import Verdict, fault, note, ok
from memoryd_cli.doctor.patient import Patient
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.lending import AGENTS
from memoryd_protocol.local import lent_programs


def programs(patient: Patient) -> Iterator[Verdict]:
    for agent in AGENTS:
        again = f"Run `memoryd setup {agent} --lend` again, or `--no-lend` to stop."
        try:
            program = lent_programs.read(patient.home, agent)
        except MemorydError as error:
            yield fault(f"{error.message}.", again)
            continue
        if not program:
            continue
        paused = next((each.paused for each in patient.models if each.agent == agent and each.paused), None)
        if not shutil.which(program.path):
            yield fault(f"{agent} is lent, and {program.path} can no longer be run.", again)
        elif not patient.settings.model.borrow:
            yield note(
                f"{agent} is lent, and model.borrow is off.", "Run `memoryd config set model.borrow true`."
            )
        elif paused:
            yield note(
                f"{agent} is lent, and paused: {paused}", "The work is kept. `memoryd refine` tries at once."
            )
        else:
            cap = patient.settings.model.daily_tokens
            yield ok(
                f"{agent} is lent: {program.path}, with {program.model}, for up to {cap:,} tokens a day."
            )
