"""Every failure is a JSON-RPC error, so that the page reads them all in one way."""

from starlette.responses import Response

from memoryd_protocol import codec
from memoryd_protocol.errors import MemorydError


def result(value: object, id: codec.RequestId = None) -> Response:
    return Response(codec.encode_result(id, value), media_type="application/json")


def failure(error: MemorydError, status: int = 200, id: codec.RequestId = None) -> Response:
    return Response(codec.encode_error(id, error), status, media_type="application/json")


def refusal(status: int, message: str) -> Response:
    response = failure(MemorydError("too_large" if status == 413 else "refused", message), status)
    # The body is left unread, so the connection cannot carry another request.
    response.headers["Connection"] = "close"
    return response
