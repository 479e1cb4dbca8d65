"""The tools of dsh-agent-memory."""

from memoryd.tools.plugins.agent_memory import changing, finding, health

TOOLS = (
    *(changing.REMEMBER, finding.RECALL, finding.BROWSE, changing.UPDATE, changing.FORGET),
    *(finding.STATS, health.CHECK, health.HEALTH, health.VERSION),
)
