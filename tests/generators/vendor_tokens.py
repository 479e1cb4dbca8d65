"""Rewrites the vendors' token forms from Betterleaks' rules.

betterleaks config show | python tests/generators/vendor_tokens.py "$(betterleaks version)"
"""

import json
import re
import sys
import tomllib
from pathlib import Path

TARGET = Path(__file__).parents[2] / "daemon/memoryd/rules/secrets/vendor_tokens.json"
# These name something, and open nothing.
_PUBLIC = re.compile(r"-id\b|public(?!-api)|publishable|generic|-url|-uri|webhook|connection-string|curl|jwt")
# A token's end is found by the caller, which knows Chinese punctuation too.
_ENDING = r"""(?:\\?['"\x60]|[\s;]|\\[nr]|$)"""
# A rule that reads the words around a value would take a commit hash after a vendor's name.
_READS_AROUND = re.compile(r"\[ \\t\\w|\(\?:\.\|\[\\n|\(\?s|\\s[*+]|://|\.\{\d|\[\\s\\S|\\S")


def in_python(pattern):
    """Go allows `(?i)` anywhere. Here it covers the whole pattern."""
    flags = "(?i)" if "(?i)" in pattern else ""
    pattern = pattern.replace("(?i)", "").replace("[:alnum:]", "A-Za-z0-9").replace(r"\z", r"\Z")
    return flags + pattern.replace(_ENDING, "(?![A-Za-z0-9])")


def main(version):
    rules = {
        rule["id"]: {"keywords": rule["keywords"], "pattern": re.compile(in_python(rule["regex"])).pattern}
        for rule in tomllib.loads(sys.stdin.read())["rules"]
        if rule.get("keywords") and rule.get("regex") and not rule.get("path") and not rule.get("skipReport")
        if not _PUBLIC.search(rule["id"]) and not _READS_AROUND.search(rule["regex"])
    }
    lines = ",\n".join(f"    {json.dumps(name)}: {json.dumps(rule)}" for name, rule in rules.items())
    source = f"Betterleaks {version}, https://github.com/betterleaks/betterleaks; see vendor_tokens.LICENSE"
    TARGET.write_text(f'{{\n  "source": "{source}",\n  "rules": {{\n{lines}\n  }}\n}}\n')


if __name__ == "__main__":
    main(sys.argv[1])
