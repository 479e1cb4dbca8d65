"""What memoryd's own model calls are told: one Markdown file for each job."""

from functools import cache
from importlib import resources


@cache
def load(job: str) -> str:
    return (resources.files(__name__) / f"{job}.md").read_text("utf-8").strip()
