"""A loopback server for `time.urls`."""

import contextlib
import threading
from datetime import UTC, datetime
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class TimeServer:
    """`date` is a datetime, a function that returns one, a raw header, or None for no header.

    `requests` lists the paths asked for. Answers are held back while `answering` is clear.
    """

    def __init__(self, date=lambda: datetime.now(UTC), tls=None):
        self.date = date
        self.requests = []
        self.answering = threading.Event()
        self.answering.set()
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_HEAD(self):
                server.requests.append(self.path)
                server.answering.wait()
                date = server.date() if callable(server.date) else server.date
                if isinstance(date, datetime):
                    date = format_datetime(date.astimezone(UTC), usegmt=True)
                with contextlib.suppress(ConnectionError):
                    self.send_response_only(200)
                    if date is not None:
                        self.send_header("Date", date)
                    self.end_headers()

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            self._http.socket = tls.wrap_socket(self._http.socket, server_side=True)
        self.address = self._http.server_address
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._http.server_port}/"
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def close(self):
        self.answering.set()
        self._http.shutdown()
        self._http.server_close()
