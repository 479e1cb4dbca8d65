"""An agent that loads a file by itself is not shown the memories that were made from it."""


def tag(agent: str | None) -> str | None:
    """Of the memories to leave out for this agent, in lower case. An unknown agent gets them all."""
    return f"loaded-by:{agent.lower()}" if agent else None


def is_tag(tag: str) -> bool:
    return tag.startswith("loaded-by:")
