"""The tools of dsh-memory."""

from memoryd.tools import identity
from memoryd.tools.plugins.dsh_memory import changing, finding

TOOLS = (changing.MEMORY, finding.RECALL, changing.DRAFTS, identity.READ_USER)
