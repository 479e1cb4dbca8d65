"""What the fork server does once, so that no daemon or command forked from it has to."""

import gc
from importlib import import_module

import msgspec

from memoryd_protocol.methods import METHODS
from memoryd_protocol.settings import Settings

for name in ("memoryd.main", "memoryd_cli.app", "memoryd_cli.main", "httpx", "rich.table", "tomlkit"):
    import_module(name)
# msgspec keeps on each struct what it has read from the annotations.
for kind in (Settings, *(each for method in METHODS.values() for each in (method.params, method.result))):
    msgspec.json.Decoder(kind)
gc.freeze()
