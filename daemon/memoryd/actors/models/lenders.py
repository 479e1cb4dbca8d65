"""The harnesses that lend their models: who is there, and the jobs that they hold."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field

import trio

from memoryd.bus.actor import Wakeup
from memoryd.messages.models import Ask
from memoryd.rules.models import failures
from memoryd.rules.models.failures import Reply
from memoryd_protocol.common import Done
from memoryd_protocol.errors import invalid
from memoryd_protocol.events import Route
from memoryd_protocol.models import FinishJob, Job, Polled, PollJobs
from memoryd_protocol.routing import Offer

# A closed connection cannot be seen from here, so a lender shows that it lives by polling again.
_GRACE_SECONDS = 4.0
_BUSY_POLL_SECONDS = 1.0


@dataclass
class _Loan:
    job: Job
    sent: bool = False
    # The lender has listed it as `working`.
    begun: bool = False
    reply: Reply | None = None
    ended: trio.Event = field(default_factory=trio.Event)

    def end(self, reply: Reply) -> None:
        self.reply = self.reply or reply
        self.ended.set()

    def lose(self) -> None:
        # A poll outlives its harness, so a job that was never begun cost nothing.
        self.end(Reply("lost", reason="the lender went away", used=None if self.begun else failures.NOTHING))


@dataclass
class _Lender:
    offer: Offer
    loans: dict[str, _Loan] = field(default_factory=dict)
    # Of its newest poll, the only one that is given jobs.
    wakeup: Wakeup = field(default_factory=Wakeup)
    gone_at: float = math.inf


class Lenders:
    def __init__(self, on_change: Callable[[], None]) -> None:
        self._on_change = on_change
        self._lenders: dict[str, _Lender] = {}

    def offers(self) -> list[Offer]:
        """Newest first, since an older lender is likelier to have exited."""
        self._drop_the_gone()
        return [lender.offer for lender in reversed(self._lenders.values())]

    async def poll(self, params: PollJobs) -> Polled:
        if not params.agent:
            raise invalid("agent", "must name the harness that lends")
        lender = self._greet(Offer(params.lender, params.agent, params.default, params.models))
        for id, loan in lender.loans.items():
            if id in params.working:
                loan.begun = True
            elif loan.sent:
                loan.lose()
        lender.wakeup.set()
        wakeup = lender.wakeup = Wakeup()
        lender.gone_at = math.inf
        try:
            if not _unsent(lender):
                await wakeup.wait(min(params.wait, _BUSY_POLL_SECONDS) if lender.loans else params.wait)
            if lender.wakeup is wakeup and (unsent := _unsent(lender)):
                unsent.sent = True
                return Polled(job=unsent.job)
            return Polled()
        finally:
            if lender.wakeup is wakeup:
                lender.gone_at = trio.current_time() + _GRACE_SECONDS

    async def finish(self, params: FinishJob) -> Done:
        """A job that was given up on, or is handed in twice, is ignored."""
        for lender in self._lenders.values():
            if loan := lender.loans.get(params.job):
                loan.end(_reply(params))
        return Done()

    async def call(self, name: str, route: Route, ask: Ask) -> Reply:
        job = Job(
            id=os.urandom(12).hex(),
            provider=route.provider,
            model=route.model,
            system=ask.system,
            prompt=ask.prompt,
            max_tokens=ask.max_tokens,
            timeout_seconds=ask.timeout_seconds,
        )
        loan = _Loan(job)
        if lender := self._lenders.get(name):
            lender.loans[job.id] = loan
            lender.wakeup.set()
            try:
                with trio.move_on_after(ask.timeout_seconds):
                    while not loan.reply:
                        with trio.move_on_after(_BUSY_POLL_SECONDS):
                            await loan.ended.wait()
                        self._drop_the_gone()
            finally:
                del lender.loans[job.id]
        if not loan.begun:
            loan.lose()
        return loan.reply or failures.late(ask.timeout_seconds)

    def _greet(self, offer: Offer) -> _Lender:
        self._drop_the_gone()
        known = self._lenders.get(offer.lender)
        if not known or known.offer != offer:
            self._on_change()
        lender = self._lenders[offer.lender] = known or _Lender(offer)
        lender.offer = offer
        return lender

    def _drop_the_gone(self) -> None:
        for name, lender in list(self._lenders.items()):
            if lender.gone_at <= trio.current_time():
                del self._lenders[name]
                # Work that waited for it can now go another way.
                self._on_change()
                for loan in lender.loans.values():
                    loan.lose()


def _unsent(lender: _Lender) -> _Loan | None:
    return next((loan for loan in lender.loans.values() if not loan.sent), None)


def _reply(params: FinishJob) -> Reply:
    if params.finish == "error" and params.status:
        refusal = failures.refused(params.status)
        # It broke off midway, so it was not free.
        return refusal._replace(used=None) if params.text else refusal
    used = failures.usage(params.input_tokens, params.output_tokens)
    return failures.completed(params.text, params.finish, used)
