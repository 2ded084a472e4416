"""One attempt at one turn: its lease, its waits, and the dates and numbers of its events."""

import asyncio
import concurrent.futures
import contextlib
import itertools
import secrets
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from decimal import Decimal
from types import TracebackType
from typing import Literal, Self

from ._identity import TurnIdentity
from ._outbox import PROMPT_SECONDS, Outbox
from .events import ToolCall

Ending = Literal["finished", "failed", "cancelled", "interrupted"]
WaitKind = Literal["approval", "question", "review"]

# A worker that is killed loses at most this much of its time. Each renewal costs the service a small write.
_RENEW_SECONDS_MAX = 5.0
_OPENING_TYPES = {"approval": "approval.requested", "question": "question.asked", "review": "review.requested"}
_CANCELLATIONS = (asyncio.CancelledError, concurrent.futures.CancelledError, KeyboardInterrupt, GeneratorExit)
# Without one of these the turn's time would be wrong, so losing one makes it incomplete.
_CLOCK_TYPES = {
    "lease.started",
    "lease.paused",
    "lease.resumed",
    "approval.requested",
    "approval.resolved",
    "question.asked",
    "question.resolved",
    "review.requested",
    "review.resolved",
}


class Span:
    """A wait or a pause, which lasts as long as its `with` or `async with` block."""

    def __init__(self, begin: Callable[[], None], end: Callable[[], None]) -> None:
        self._begin = begin
        self._end = end

    def __enter__(self) -> None:
        self._begin()

    def __exit__(self, *_: object) -> None:
        self._end()

    async def __aenter__(self) -> None:
        self._begin()

    async def __aexit__(self, *_: object) -> None:
        self._end()


class Turn:
    """Made by `Client.turn`, and used with `with` or `async with`. Its methods return at once, from any thread."""

    answer: str | None
    """The reply, from which the service makes the row's last line."""
    result: str | None
    """A line of your own for the row, in place of one made from the answer."""
    agent: str | None
    """The subagent that has the work after a handoff. Rounds and tools are its own until this is None again."""

    def __init__(
        self, outbox: Outbox, identity: TurnIdentity, about: Mapping[str, object] | None, ttl_seconds: float
    ) -> None:
        self.answer = None
        self.result = None
        self.agent = None
        self._outbox = outbox
        # What describes the turn at its start. None resumes a turn that another worker started.
        self._about = about
        self._identity = identity
        self._ttl_seconds = ttl_seconds
        self._lock = threading.RLock()
        self._ended = threading.Event()
        # Numbers are unique to this object, since two workers may run the same attempt.
        prefix = secrets.token_hex(8)
        self._ids = (f"{prefix}-{number}" for number in itertools.count(1))
        self._started_ms: int | None = None
        self._last_ms = 0.0
        self._last_monotonic = time.monotonic()
        self._open_spans = 0
        self._open_pauses = 0
        self._has_slept = False
        self._has_lost_events = False

    def round(
        self, narration: str | None = None, *, tool_calls: Iterable[ToolCall] = (), agent: str | None = None
    ) -> None:
        """Reports a model round that calls tools. Its narration, or else its calls, make the row's headline."""
        self._emit("round", narration=narration, tool_calls=list(tool_calls) or None, agent=agent or self.agent)

    def tool(
        self,
        name: str,
        *,
        ok: bool = True,
        path: str | None = None,
        is_write: bool | None = None,
        agent: str | None = None,
    ) -> None:
        """Reports a tool that has finished. Successful writes are counted as changed files."""
        self._emit("tool.finished", tool=name, ok=ok, path=path, is_write=is_write, agent=agent or self.agent)

    def usage(
        self,
        *,
        input_tokens: int | None = None,
        output_tokens: int | None = None,
        cached_tokens: int | None = None,
        cost_usd: float | Decimal | None = None,
        model: str | None = None,
    ) -> None:
        """Adds what a model call used to the turn. It counts after the end too."""
        self._emit(
            "usage.recorded",
            input_tokens=input_tokens,
            output_tokens=output_tokens,
            cached_tokens=cached_tokens,
            cost_usd=float(cost_usd) if isinstance(cost_usd, Decimal) else cost_usd,
            model=model,
        )

    def message(self, role: str, content: object, *, message_id: str | None = None) -> None:
        """Stores a message, of any JSON content. Saving the same `message_id` again replaces it."""
        self._emit("message.saved", message_id=message_id or self._next_id(), role=role, content=content)

    def approval(self, text: str | None = None) -> Span:
        """Stops the clock and asks for attention while a person decides."""
        return self._wait("approval", text)

    def question(self, text: str | None = None) -> Span:
        """Stops the clock and asks for attention while a person answers."""
        return self._wait("question", text)

    def review(self, text: str | None = None) -> Span:
        """Stops the clock and asks for attention while a person reviews."""
        return self._wait("review", text)

    def paused(self) -> Span:
        """Stops the clock for something that needs nobody, such as a rate limit."""
        return Span(self._pause, self._resume)

    def leave_waiting(self, text: str | None = None, *, kind: WaitKind = "approval") -> None:
        """Opens a wait and lets go of the turn, which the block then does not end. Go on with `resume=True`."""
        with self._lock:
            self._emit(_OPENING_TYPES[kind], wait_id=self._next_id(), text=text)
            self._ended.set()

    def start(self) -> Self:
        """Starts the turn where a `with` block does not fit. `end` must follow."""
        with self._lock:
            if self._started_ms is None:
                self._started_ms = self._advance()
                if self._about is None:
                    for kind in _OPENING_TYPES:
                        self._emit(f"{kind}.resolved")
                else:
                    self._put("lease.started", self._started_ms, {**self._about, "ttl_seconds": self._ttl_seconds})
                # A thread goes on renewing while the agent blocks its event loop.
                with contextlib.suppress(RuntimeError):
                    threading.Thread(target=self._renew_until_ended, name="turnline-lease", daemon=True).start()
        return self

    def end(self, state: Ending = "finished", *, error: str | None = None) -> None:
        """Ends the turn. Only the first end counts, so calling this inside the block chooses the state."""
        with self._lock:
            if self._ended.is_set():
                return
            self._advance()
            if self._has_lost_events:
                self._emit("lease.recovered")
            # `started_at` vouches for the whole turn, and so heals what an outage longer than the TTL cost.
            can_vouch = self._about is not None and not self._has_slept and not self._has_lost_events
            started_at = self._started_ms if can_vouch else None
            self._emit(
                "lease.ended", state=state, answer=self.answer, result=self.result, error=error, started_at=started_at
            )
            self._ended.set()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        self._end_with(error)
        # Some workers leave by os._exit or are frozen next, so a service that is well gets a moment to store the end.
        if not self._outbox.is_stalled:
            self._outbox.flush(PROMPT_SECONDS)

    async def __aenter__(self) -> Self:
        return self.start()

    async def __aexit__(self, _: object, error: BaseException | None, __: TracebackType | None) -> None:
        self._end_with(error)
        if not self._outbox.is_stalled and not isinstance(error, _CANCELLATIONS):
            await self._outbox.aflush(PROMPT_SECONDS)

    def _end_with(self, error: BaseException | None) -> None:
        # A task group wraps the error that matters.
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if error is None:
            self.end()
        elif isinstance(error, _CANCELLATIONS):
            self.end("cancelled")
        elif isinstance(error, SystemExit):
            self.end("interrupted")
        else:
            self.end("failed", error=f"{type(error).__name__}: {error}".removesuffix(": "))

    def _wait(self, kind: WaitKind, text: str | None) -> Span:
        wait_id = self._next_id()
        return Span(
            lambda: self._open_span(_OPENING_TYPES[kind], wait_id=wait_id, text=text),
            lambda: self._close_span(f"{kind}.resolved", wait_id=wait_id),
        )

    def _open_span(self, event_type: str, **fields: object) -> None:
        with self._lock:
            self._emit(event_type, **fields)
            self._open_spans += 1

    def _close_span(self, event_type: str, **fields: object) -> None:
        with self._lock:
            self._emit(event_type, **fields)
            self._open_spans -= 1

    def _pause(self) -> None:
        with self._lock:
            self._open_pauses += 1
            if self._open_pauses == 1:
                # At equal times a pause sorts before a resume, which would undo a pause that follows one at once.
                self._last_ms += 1
                self._open_span("lease.paused")

    def _resume(self) -> None:
        with self._lock:
            self._open_pauses -= 1
            if self._open_pauses == 0:
                self._close_span("lease.resumed")

    def _renew_until_ended(self) -> None:
        while not self._ended.wait(min(self._ttl_seconds / 4, _RENEW_SECONDS_MAX)):
            with self._lock:
                self._advance()
                # In an outage renewals would only fill the buffer. The end makes up for them.
                if self._is_running() and not self._outbox.is_failing:
                    self._emit("lease.renewed")

    def _is_running(self) -> bool:
        return self._started_ms is not None and not self._ended.is_set() and self._open_spans == 0

    def _advance(self) -> int:
        """Returns the time for the next event, which runs on steadily if the system's clock steps back."""
        monotonic = time.monotonic()
        steady_ms = self._last_ms + (monotonic - self._last_monotonic) * 1000
        now_ms = max(time.time() * 1000, steady_ms)
        has_slept = self._is_running() and now_ms - self._last_ms > self._ttl_seconds * 1000
        self._last_ms = now_ms
        self._last_monotonic = monotonic
        if has_slept:
            # Not even the renewing thread ran, so the process was suspended, and that time was not work.
            self._has_slept = True
            self._put("lease.recovered", int(now_ms) - 1, {})
        return int(now_ms)

    def _emit(self, event_type: str, **fields: object) -> None:
        with self._lock:
            self._put(event_type, self._advance(), fields)

    def _put(self, event_type: str, at_ms: int, fields: Mapping[str, object]) -> None:
        identity = self._identity
        # Read before the id, which the sender's thread may settle at any moment.
        unsettled = None if identity.is_settled else identity
        event = {
            "type": event_type,
            "conversation_id": identity.conversation_id,
            "turn_id": identity.turn_id,
            "attempt": identity.attempt,
            "at": at_ms,
            # The service remembers every event_id, and a dated renewal is safe to repeat without one.
            "event_id": None if event_type == "lease.renewed" else self._next_id(),
            **fields,
        }
        is_taken = self._outbox.put(event, unsettled)
        if not is_taken and event_type in _CLOCK_TYPES:
            self._has_lost_events = True

    def _next_id(self) -> str:
        with self._lock:
            return next(self._ids)
