"""The tools of dsh-memory-vault."""

from memoryd.tools.plugins.vault import assigning, entries, grouping, runs

TOOLS = (
    *(grouping.GROUP, entries.WRITE, entries.RECALL, assigning.ASSIGN),
    *(grouping.APPLY, runs.CURATE, runs.SUMMARIZE),
)
