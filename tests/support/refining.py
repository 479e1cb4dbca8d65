"""A scripted model that tells the jobs of refinement apart."""

import json
import re
from collections import defaultdict

from memoryd import instructions

KEYS = {
    "extract": "memories",
    "merge": "verdicts",
    "lessons": "verdicts",
    "cues": "memories",
    "curate": "verdicts",
}
STAGES = ("extract", "merge", "lessons", "cues")


def shown(prompt):
    """Each memory's text, by the id that the model is given."""
    return dict(re.findall(r"^- \[([0-9a-f]{8})[^\]]*\] (.*)", prompt, re.MULTILINE))


def only(*stages):
    return {f"refine.{stage}": stage in stages for stage in STAGES}


class Refiner:
    """`replies[job]` is a list for the job's JSON, anything that the endpoint takes, or a function of the prompt."""

    def __init__(self):
        self.prompts = defaultdict(list)
        self.replies = {
            "extract": [],
            "merge": [],
            "lessons": lambda prompt: [{"id": id, "verdict": "rewording"} for id in shown(prompt)],
            "cues": lambda prompt: [{"id": id, "cues": ["a cue"]} for id in shown(prompt)],
        }

    def __call__(self, request):
        system, prompt = (message["content"] for message in request["messages"])
        return self.answer(system, prompt)

    def answer(self, system, prompt):
        job = next((job for job in KEYS if instructions.load(job) in system), None)
        if job is None:
            return "A summary by the model."
        self.prompts[job].append(prompt)
        reply = self.replies[job](prompt) if callable(self.replies[job]) else self.replies[job]
        return json.dumps({KEYS[job]: reply}, ensure_ascii=False) if isinstance(reply, list) else reply

    def calls(self):
        return sum(map(len, self.prompts.values()))


def in_turn(*replies):
    """The last one is repeated."""
    left = list(replies)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]
