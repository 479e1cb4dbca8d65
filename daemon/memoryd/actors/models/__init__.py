"""Models: the one way to a language model. It picks the route, keeps the cap and waits out failures."""

from __future__ import annotations

import contextlib
import math
from collections import defaultdict
from collections.abc import AsyncIterator

import trio
from msgspec.structs import replace

from memoryd.actors.models.endpoint import Endpoint
from memoryd.actors.models.lanes import Lane
from memoryd.actors.models.lenders import Lenders
from memoryd.actors.models.programs import Programs
from memoryd.bus.actor import Actor, Surroundings, Wakeup, logged
from memoryd.bus.port import Port
from memoryd.messages import models as messages
from memoryd.messages.models import Answer, Ask, Purpose, Reach, Reservation, Reserve, Settle
from memoryd.rules.models import cost, peak_hours
from memoryd.rules.models.failures import Reply
from memoryd.rules.secrets.redaction import redact
from memoryd.rules.text import times
from memoryd_protocol import lending, methods, models, routing
from memoryd_protocol.common import Params
from memoryd_protocol.errors import MemorydError
from memoryd_protocol.routing import BY_HAND, Chosen, Offer, Target

# Callers wait ten minutes beyond a call's deadline, and must get an answer before that.
_QUEUE_SECONDS = 540.0
_ANY_TEXT = Purpose(job="", agents=[None])
_TINY_CALL = Ask(
    job="check",
    run="",
    scheduled=False,
    system="Be brief.",
    prompt="Say OK.",
    max_tokens=64,
    timeout_seconds=60,
)


class Models(Actor):
    name = "models"
    calls = ("store",)
    _endpoint: Endpoint

    def __init__(self, port: Port, surroundings: Surroundings) -> None:
        super().__init__(port, surroundings)
        self._lenders = Lenders(self._announce)
        self._programs = Programs(self.home, self._on_program_changed)
        self._lanes: defaultdict[Target, Lane] = defaultdict(Lane)
        self._rest_began = Wakeup()
        # The store's refusal, under the day that it is about.
        self._capped: dict[str, str] = {}
        self.handle(messages.ASK, self._ask)
        self.handle(messages.GET_REACH, self._reach)
        self.handle(methods.MODEL_LIST, self._list)
        self.handle(methods.MODEL_CHECK, self._check)
        self.handle(methods.MODEL_POLL, self._lenders.poll)
        self.handle(methods.MODEL_FINISH, self._lenders.finish)

    @contextlib.asynccontextmanager
    async def running(self, nursery: trio.Nursery) -> AsyncIterator[None]:
        self._endpoint = Endpoint(self.config.settings.model, self.now)
        # A daemon that was killed may have left some.
        self._programs.clear_scratch()
        nursery.start_soon(self._announce_ends_of_rests)
        yield

    def on_reconfigured(self) -> None:
        if self.config.settings.model != self._endpoint.settings:
            self._endpoint = Endpoint(self.config.settings.model, self.now)
            self._capped.clear()
            for lane in self._lanes.values():
                lane.recover()
            self._announce()

    def _on_program_changed(self, agent: str) -> None:
        for target, lane in self._lanes.items():
            if target.agent == agent:
                lane.recover()
        self._announce()

    def _offers(self) -> list[Offer]:
        return [*self._lenders.offers(), *self._programs.offers()]

    def _is_program(self, chosen: Chosen | None) -> bool:
        return chosen is not None and any(offer.lender == chosen.lender for offer in self._programs.offers())

    async def _ask(self, ask: Ask) -> Answer:
        if len(ask.system) + len(ask.prompt) > cost.MAX_PROMPT_CHARS:
            reason = f"the prompt is over {cost.MAX_PROMPT_CHARS:,} characters"
            return Answer(outcome="failed", reason=reason)
        # What was stored under older rules may hold a secret.
        ask = replace(ask, prompt=await trio.to_thread.run_sync(redact, ask.prompt))
        with trio.move_on_after(ask.timeout_seconds + _QUEUE_SECONDS):
            return await self._route(ask)
        return Answer(outcome="held", reason="the model is busy with other work")

    async def _route(self, ask: Ask) -> Answer:
        lost: frozenset[str | None] = frozenset()
        while chosen := self._choose(ask, lost):
            if held := self._held(ask, chosen.target):
                return Answer(outcome="held", reason=held)
            async with self._lanes[chosen.target].turn(scheduled=ask.scheduled):
                # Much can change while a call waits for its turn.
                if chosen != self._choose(ask, lost) or self._held(ask, chosen.target):
                    continue
                try:
                    reservation = await self._reserve(ask, chosen.target)
                except MemorydError as error:
                    return Answer(outcome="held", reason=error.message)
                reply = await self._call(ask, chosen, reservation)
            if reply.kind == "again":
                continue
            if reply.kind == "ok":
                return Answer(outcome="ok", text=reply.text)
            if reply.kind != "lost":
                reason = f"{chosen.target}: {reply.reason}"
                return Answer(outcome="failed" if reply.kind == "failed" else "held", reason=reason)
            lost |= {chosen.lender}
        if lost:
            return Answer(outcome="held", reason="the harness that lent its model went away")
        choice = routing.manual_choice(ask, self.config.settings.model)
        reason = (
            f"the chosen model, {Target(choice)}, is not available" if choice else "no model is available"
        )
        return Answer(outcome="no_route", reason=reason)

    async def _reserve(self, ask: Ask, target: Target) -> Reservation:
        limit = ask.max_tokens if target.agent else self._endpoint.output_limit(target.route.model, ask)
        if target.agent == lending.CODEX:
            limit = max(limit, cost.output_tokens_within(ask.timeout_seconds))
        wanted = Reserve(
            run=ask.run,
            job=ask.job,
            route=target.route,
            input_tokens=cost.input_tokens_at_most(ask.system, ask.prompt),
            output_tokens=limit,
        )
        try:
            reservation = await self.port.call(messages.RESERVE, wanted)
        except MemorydError as error:
            if error.type == "refused":
                self._capped = {self._today(): error.message}
            raise
        self._capped.clear()
        return reservation

    async def _call(self, ask: Ask, chosen: Chosen, reservation: Reservation) -> Reply:
        route, endpoint = chosen.target.route, self._endpoint
        with logged("model call", job=ask.job, run=ask.run, route=str(chosen.target)) as line:
            if self._is_program(chosen):
                reply = await self._programs.call(route, ask)
            elif chosen.lender:
                reply = await self._lenders.call(chosen.lender, route, ask)
            else:
                reply = await endpoint.call(route.model, ask)
            line.update(reply=reply.kind, why=reply.own_reason)
        # A failure under settings that were changed meanwhile says nothing about the new ones.
        if endpoint is self._endpoint:
            self._learn(self._lanes[chosen.target], reply)
        if used := reply.used:
            # The reply is paid for, so it is used even if the larger reservation has to stand.
            with contextlib.suppress(MemorydError):
                settle = Settle(reservation=reservation, input_tokens=used.input, output_tokens=used.output)
                await self.port.call(messages.SETTLE, settle)
        return reply

    def _learn(self, lane: Lane, reply: Reply) -> None:
        if reply.kind in ("outage", "pause"):
            lane.rest(reply, self.config.settings.model.retry_seconds)
            self._rest_began.set()
        elif reply.kind != "lost":
            if lane.resting:
                self._announce()
            lane.recover()

    def _choose(self, purpose: Purpose, lost: frozenset[str | None] = frozenset()) -> Chosen | None:
        offers = [offer for offer in self._offers() if offer.lender not in lost]
        return routing.choose(purpose, self.config.settings.model, offers)

    def _held(self, purpose: Purpose, target: Target) -> str | None:
        if not purpose.scheduled:
            return None
        resting = self._paused(target)
        return self._held_by_settings(target) or (resting and f"{target}: {resting}")

    def _paused(self, target: Target) -> str | None:
        resting = self._lanes[target].resting if target in self._lanes else None
        return resting or self._programs.stopped(target.route)

    def _held_by_settings(self, target: Target) -> str | None:
        model = self.config.settings.model
        if not self.config.settings.enabled:
            return "memory is switched off"
        has_peak = self.config.has_own_peak_hours or peak_hours.is_deepseek(target.route, model.base_url)
        if has_peak and (window := peak_hours.window_at(self.now(), model.peak)):
            return f"peak hours ({window}, {model.peak.timezone})"
        return None

    async def _reach(self, purpose: Purpose) -> Reach:
        sources = [None, *sorted({offer.agent for offer in self._offers()})]
        routes = {agent: self._choose(replace(purpose, agents=[agent])) for agent in sources}
        asked_about = [self._choose(purpose)] if purpose.agents else routes.values()
        holds = [self._held(purpose, chosen.target) for chosen in asked_about if chosen]
        # One resting route must not hold back the work of the others.
        held = holds[0] if holds and all(holds) else None
        return Reach(
            everyone=routes[None] is not None,
            agents=[agent for agent, chosen in routes.items() if agent and chosen],
            by_hand=[
                agent
                for agent in sources
                if agent and self._choose(replace(purpose, agents=[agent, BY_HAND]))
            ],
            imports=not (purpose.scheduled and any(map(self._is_program, routes.values()))),
            held=held or (self._capped.get(self._today()) if purpose.scheduled else None),
            unavailable=self._unavailable(sources),
        )

    def _unavailable(self, sources: list[str | None]) -> list[str]:
        settings = self.config.settings
        choices = settings.summary.model, settings.refine.model, settings.refine.merge_model
        missing = {
            str(Target(route))
            for purpose in (replace(_ANY_TEXT, choice=choice) for choice in choices)
            if (route := routing.manual_choice(purpose, settings.model))
            and not any(self._choose(replace(purpose, agents=[agent])) for agent in sources)
        }
        return sorted(missing)

    async def _list(self, _: Params) -> models.Models:
        settings = self.config.settings.model
        defaults: dict[Target, bool] = {}
        for offer in self._offers() if settings.borrow else ():
            for route in offer.routes:
                target = Target(route, offer.agent)
                defaults[target] = defaults.get(target) or route == offer.default
        for each in (replace(settings, choice=""), settings):
            if endpoint := routing.choose(_ANY_TEXT, each, ()):
                defaults[endpoint.target] = endpoint.target.route.model == settings.name
        return models.Models(
            models=[
                models.ModelInfo(
                    provider=target.route.provider,
                    model=target.route.model,
                    agent=target.agent,
                    default=default,
                    paused=self._paused(target),
                    held=self._held_by_settings(target) or self._capped.get(self._today()),
                )
                for target, default in defaults.items()
            ]
        )

    async def _check(self, _: Params) -> models.Checked:
        settings, asks = self.config.settings, dict[Target, Ask]()
        for agent in (None, *(await self._reach(_ANY_TEXT)).agents):
            for choice in (settings.summary.model, settings.refine.model):
                ask = replace(_TINY_CALL, agents=[agent], choice=choice)
                if chosen := self._choose(ask):
                    asks[chosen.target] = ask
        calls = []
        for target, ask in asks.items():
            calls.append(models.CheckedCall(model=str(target), problem=(await self._ask(ask)).reason or None))
        return models.Checked(calls=calls)

    async def _health(self, params: Params) -> list[str]:
        present = {None, *(offer.agent for offer in self._offers())}
        self.problems = {
            str(target): f"Calls to {target} are paused: {lane.trouble.reason}. The work is kept."
            for target, lane in self._lanes.items()
            if lane.trouble and lane.trouble.kind == "pause" and target.agent in present
        }
        if refusal := self._capped.get(self._today()):
            self.problems["cap"] = f"Model calls wait for tomorrow, because {refusal}."
        return await super()._health(params)

    async def _announce_ends_of_rests(self) -> None:
        while True:
            now = trio.current_time()
            ends = [lane.rests_until for lane in self._lanes.values() if lane.rests_until > -math.inf]
            if any(end <= now for end in ends):
                for lane in self._lanes.values():
                    if lane.rests_until <= now:
                        lane.rests_until = -math.inf
                self._announce()
            await self._rest_began.wait(min((end - now for end in ends if end > now), default=math.inf))

    def _announce(self) -> None:
        self.port.publish(messages.ROUTES_CHANGED, {})

    def _today(self) -> str:
        return times.local_date(self.now(), self.config.zone)
