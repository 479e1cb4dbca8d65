"""A bare connection to a scratch daemon, for a client that does not behave as the library does."""

import json
import socket

from memoryd_protocol import framing


def request(method, params, id=1):
    return json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).encode()


def framed(body):
    return framing.frame(framing.REQUEST_ID + body)


class Wire:
    def __init__(self, path, role=framing.REQ):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        self.socket.connect(str(path))
        self.socket.sendall(framing.greeting(role))
        self._deframer = framing.Deframer(role)
        self._deframer.feed(self.socket.recv(8))

    def reply(self):
        while (message := self._deframer.next_message()) is None:
            self._deframer.feed(self.socket.recv(1 << 20))
        return json.loads(message[len(framing.REQUEST_ID) :])

    def call(self, method, params):
        self.socket.sendall(framed(request(method, params)))
        return self.reply()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.socket.close()
