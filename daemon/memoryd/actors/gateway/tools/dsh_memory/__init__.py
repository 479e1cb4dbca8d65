"""The tools of dsh-memory."""

from memoryd.actors.gateway.tools import identity
from memoryd.actors.gateway.tools.dsh_memory import changing, finding

TOOLS = (changing.MEMORY, finding.RECALL, changing.DRAFTS, identity.READ_USER)
