"""The store's own operations on a real database, with no daemon around them."""

import orjson

from memoryd.messages.control import Config
from memoryd.rules.secrets.admission import admitted
from memoryd.storage import execution, operations
from memoryd.storage.db import database
from memoryd.storage.search import recall
from memoryd.storage.tables import reindexing
from memoryd_protocol import codec
from memoryd_protocol.methods import METHODS
from memoryd_protocol.settings import Settings
from support.in_process import Clock

_READS = {each.method.name: each.run for each in operations.READS} | {"recall": recall.recall}
_WRITES = {each.method.name: each.run for each in operations.WRITES}


class Store:
    """Nothing runs in the background, and only events are masked: the actor does that before the transaction."""

    def __init__(self, home):
        home.create()
        self.home, self.config, self.clock = home, Config(settings=Settings()), Clock()
        self.db = database.open_writer(home.database)
        self.commit(reindexing.rebuild_if_outdated)

    def read(self, operation):
        """What `operation(tx)` returns."""
        return execution.read(self.db, self.home, self.config, self.clock(), operation)

    def commit(self, operation):
        """What `operation(tx)` returns, once it is committed. If it raises, it is undone."""
        [outcome] = execution.write(self.db, self.home, self.config, self.clock(), [operation])
        if outcome.error:
            raise outcome.error
        return outcome.result

    def call(self, method, /, **params):
        """As a client's `call`, for the methods that are one transaction."""
        run, operation = (self.read, _READS[method]) if method in _READS else (self.commit, _WRITES[method])
        checked = codec.convert(params, METHODS[method].params)
        if method in ("turn.record", "event.record"):
            checked = admitted(checked)
        return orjson.loads(codec.dumps(run(lambda tx: operation(tx, checked))))

    def write(self, text, **fields):
        """Returns the memory's id."""
        return self.call("memory.write", text=text, **fields)["id"]
