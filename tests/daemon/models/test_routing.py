import pytest

from memoryd.messages.models import Purpose
from memoryd_protocol.events import Route
from memoryd_protocol.routing import Offer, choose
from memoryd_protocol.settings import ModelSettings

OFFER = Offer("one", "dsh", Route(provider="a", model="default"), [Route(provider="b", model="listed")])
SESSION = Route(provider="b", model="session")


@pytest.mark.parametrize(
    ("purpose", "settings", "route"),
    [
        ({"choice": "b/job", "session_route": SESSION}, {"choice": "a/org/all"}, "a/org/all (lent by dsh)"),
        ({"choice": "b/job", "session_route": SESSION}, {"choice": "a/"}, "b/job (lent by dsh)"),
        ({"choice": "job", "session_route": SESSION}, {}, "b/session (lent by dsh)"),
        ({"session_route": Route(provider="gone", model="m")}, {}, "a/default (lent by dsh)"),
        ({"choice": "endpoint/other"}, {}, "endpoint/other"),
        ({"choice": "endpoint/other"}, {"base_url": ""}, None),
        ({"choice": "b/job"}, {"choice": "gone/m"}, None),
        ({}, {"borrow": False}, "endpoint/local"),
        ({}, {"borrow": False, "name": ""}, None),
        ({"agents": ["dsh", None], "session_route": SESSION}, {}, "endpoint/local"),
        ({"agents": ["other"], "choice": "a/default"}, {}, None),
        ({"agents": ["other", None]}, {"share_lent": True}, "a/default (lent by dsh)"),
    ],
)
def test_the_order_of_routes(purpose, settings, route):
    chosen = choose(
        Purpose(**{"job": "summary", "agents": ["dsh"], **purpose}),
        ModelSettings(**{"base_url": "http://127.0.0.1/v1", "name": "local", **settings}),
        [OFFER],
    )
    assert (chosen and str(chosen.target)) == route


def test_a_lender_cannot_pose_as_the_endpoint():
    offer = Offer("one", "dsh", Route(provider="endpoint", model="m"))
    assert choose(Purpose(job="summary", agents=["dsh"]), ModelSettings(), [offer]) is None
