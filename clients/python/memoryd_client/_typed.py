"""The typed calls, written once for both clients. Each takes the fields of its parameter struct."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, overload

import msgspec

from memoryd_protocol import drafts, events, memories, methods, prompts, recall, settings
from memoryd_protocol.common import Params
from memoryd_protocol.methods import Method

A = ParamSpec("A")
R = TypeVar("R")


class _Asynchronous(Protocol):
    async def aclose(self) -> None: ...


class _Call(Generic[A, R]):
    def __init__(self, params: Callable[A, msgspec.Struct], method: Method[Any, R]) -> None:
        self._params = params
        self._method = method

    @cached_property
    def _signature(self) -> inspect.Signature:
        return inspect.signature(self._params)

    @overload
    def __get__(self, client: _Asynchronous, owner: type) -> Callable[A, Awaitable[R]]: ...
    @overload
    def __get__(self, client: object, owner: type) -> Callable[A, R]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        def call(*args: A.args, **kwargs: A.kwargs) -> Any:
            return client.request(self._method, self._params(*args, **kwargs))

        call.__doc__ = self._method.summary
        vars(call)["__signature__"] = self._signature
        return call


class TypedCalls:
    status = _Call(Params, methods.STATUS)
    write = _Call(memories.WriteMemory, methods.MEMORY_WRITE)
    write_many = _Call(memories.WriteMany, methods.MEMORY_WRITE_MANY)
    get = _Call(memories.GetMemory, methods.MEMORY_GET)
    update = _Call(memories.UpdateMemory, methods.MEMORY_UPDATE)
    forget = _Call(memories.ChangeMemory, methods.MEMORY_FORGET)
    restore = _Call(memories.RestoreMemory, methods.MEMORY_RESTORE)
    delete = _Call(memories.ChangeMemory, methods.MEMORY_DELETE)
    history = _Call(memories.GetHistory, methods.MEMORY_HISTORY)
    recall = _Call(recall.Recall, methods.RECALL)
    record_turns = _Call(events.RecordTurns, methods.TURN_RECORD)
    list_drafts = _Call(drafts.ListDrafts, methods.DRAFT_LIST)
    promote_draft = _Call(drafts.PromoteDraft, methods.DRAFT_PROMOTE)
    discard_draft = _Call(drafts.DiscardDraft, methods.DRAFT_DISCARD)
    sections = _Call(prompts.GetSections, methods.PROMPT_SECTIONS)
    context = _Call(prompts.GetContext, methods.PROMPT_CONTEXT)
    list_tools = _Call(Params, methods.TOOLS_LIST)
    call_tool = _Call(prompts.CallTool, methods.TOOLS_CALL)
    get_settings = _Call(Params, methods.SETTINGS_GET)
    set_settings = _Call(settings.SetSettings, methods.SETTINGS_SET)
