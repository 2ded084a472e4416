"""Holds events until the service has stored them. A thread of its own sends them, in order and in batches."""

import asyncio
import atexit
import json
import logging
import os
import random
import threading
import time
import weakref
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ._identity import TurnIdentity
from ._service import Refused, Service, Unavailable

_log = logging.getLogger("turnline")

# One request stays far below the service's limits, and quick on a slow line.
_BATCH_EVENTS_MAX = 500
_BATCH_BYTES_MAX = 1 << 20
# The most memory that an outage may cost the agent, however few the events.
_BUFFER_BYTES_MAX = 64 << 20
_RETRY_SECONDS_MIN = 0.1
_RETRY_SECONDS_MAX = 5.0
_RETRY_AFTER_SECONDS_MAX = 60.0
# A full buffer drops events by the thousand, so the log gets a running count this often.
_DROP_LOG_SECONDS = 10.0
_POLL_SECONDS = 0.005
# A service in good health answers within this. It is the longest that leaving a turn waits.
PROMPT_SECONDS = 0.25
# The longest that an outage delays the end of the process.
EXIT_SECONDS = 2.0
# A later event soon makes up for one of these, so they are the first to go.
_EXPENDABLE_TYPES = {"round", "lease.renewed"}


@dataclass(eq=False)
class _Entry:
    number: int
    type: str
    conversation_id: object
    body: bytes
    # Set when the turn's id was not yet settled, so that the one in the body may be wrong.
    identity: TurnIdentity | None

    def whole_body(self) -> bytes:
        if self.identity is None:
            return self.body
        return json.dumps({**json.loads(self.body), "turn_id": self.identity.turn_id}).encode()


class Outbox:
    def __init__(self, service: Service, events_max: int) -> None:
        self._service = service
        self._events_max = events_max
        self._reset()
        _outboxes.add(self)

    def _reset(self) -> None:
        # Reentrant, because a signal handler may send an event.
        self._lock = threading.RLock()
        self._hurry = threading.Event()
        self._entries: deque[_Entry] = deque()
        self._expendable: deque[_Entry] = deque()
        self._bytes = 0
        self._last_number = 0
        self._is_sending = False
        self._is_failing = False
        self._asked_at: float | None = None
        self._dropped = 0
        self._drop_logged_at: float | None = None

    @property
    def is_stalled(self) -> bool:
        """Whether the last request failed, or the current one is overdue."""
        asked_at = self._asked_at
        return self._is_failing or (asked_at is not None and time.monotonic() - asked_at > PROMPT_SECONDS)

    @property
    def is_failing(self) -> bool:
        return self._is_failing

    def put(self, event: Mapping[str, object], identity: TurnIdentity | None = None) -> bool:
        """Returns whether the event was taken."""
        fields = {name: value for name, value in event.items() if value is not None}
        kind = str(fields.get("type"))
        try:
            body = json.dumps(fields, default=str, allow_nan=False).encode()
        except (TypeError, ValueError, RecursionError) as error:
            _log.error("Dropped a %s event that cannot be written as JSON: %s", kind, error)
            return False
        with self._lock:
            if not self._make_room(len(body)):
                self._count_drop()
                return False
            self._last_number += 1
            entry = _Entry(self._last_number, kind, fields.get("conversation_id"), body, identity)
            self._entries.append(entry)
            self._bytes += len(body)
            if kind in _EXPENDABLE_TYPES:
                self._expendable.append(entry)
            self._start_sending()
        return True

    def flush(self, timeout_seconds: float) -> bool:
        last_number = self._last_number
        for pause in self._pauses_until_sent(last_number, timeout_seconds):
            time.sleep(pause)
        return self._has_sent(last_number)

    async def aflush(self, timeout_seconds: float) -> bool:
        last_number = self._last_number
        for pause in self._pauses_until_sent(last_number, timeout_seconds):
            await asyncio.sleep(pause)
        return self._has_sent(last_number)

    def give_up(self) -> None:
        """Drops what is still held, and says so."""
        with self._lock:
            lost = len(self._entries) + self._dropped
            self._entries.clear()
            self._expendable.clear()
            self._bytes = 0
            self._dropped = 0
        if lost:
            _log.error("Dropped %d events that turnline had not stored when the client closed", lost)

    def _pauses_until_sent(self, last_number: int, timeout_seconds: float) -> Iterator[float]:
        deadline = time.monotonic() + timeout_seconds
        self._hurry.set()
        while not self._has_sent(last_number) and time.monotonic() < deadline:
            yield _POLL_SECONDS

    def _has_sent(self, last_number: int) -> bool:
        with self._lock:
            return not self._entries or self._entries[0].number > last_number

    def _make_room(self, size: int) -> bool:
        while len(self._entries) >= self._events_max or self._bytes + size > _BUFFER_BYTES_MAX:
            if not self._expendable:
                return False
            self._remove([self._expendable[0]])
            self._count_drop()
        return True

    def _remove(self, entries: list[_Entry]) -> None:
        with self._lock:
            for entry in entries:
                # An entry may have been dropped while its request was under way.
                if entry in self._entries:
                    self._entries.remove(entry)
                    self._bytes -= len(entry.body)
                    if entry.type in _EXPENDABLE_TYPES:
                        self._expendable.remove(entry)

    def _count_drop(self) -> None:
        self._dropped += 1
        if self._drop_logged_at is None or time.monotonic() - self._drop_logged_at >= _DROP_LOG_SECONDS:
            self._log_drops()

    def _log_drops(self) -> None:
        if self._dropped:
            _log.error("Dropped %d events, because the buffer of events for turnline is full", self._dropped)
            self._dropped = 0
            self._drop_logged_at = time.monotonic()

    def _start_sending(self) -> None:
        if self._is_sending:
            return
        try:
            threading.Thread(target=self._send_until_empty, name="turnline-sender", daemon=True).start()
            self._is_sending = True
        except RuntimeError as error:
            _log.error("Cannot send events to turnline: %s", error)

    def _send_until_empty(self) -> None:
        batch_events_max = _BATCH_EVENTS_MAX
        retry_seconds = _RETRY_SECONDS_MIN
        while batch := self._next_batch(batch_events_max):
            self._hurry.clear()
            try:
                self._send(batch)
                batch_events_max = min(batch_events_max * 2, _BATCH_EVENTS_MAX)
            except Refused as refusal:
                # A request is stored whole or not at all, so halving it finds the event at fault.
                batch_events_max = max(len(batch) // 2, 1)
                if len(batch) == 1:
                    _log.error("turnline refused %s of %r: %s", batch[0].type, batch[0].conversation_id, refusal)
                    self._remove(batch)
            except Unavailable as outage:
                if not self._is_failing:
                    _log.warning("turnline is not taking events, so they are kept to be sent again: %s", outage)
                self._is_failing = True
                asked_seconds = min(outage.retry_after_seconds, _RETRY_AFTER_SECONDS_MAX)
                if self._hurry.wait(max(retry_seconds * random.uniform(0.5, 1), asked_seconds)):
                    retry_seconds = _RETRY_SECONDS_MIN
                else:
                    retry_seconds = min(retry_seconds * 2, _RETRY_SECONDS_MAX)
                continue
            if self._is_failing:
                _log.info("turnline is available again")
            self._is_failing = False
            retry_seconds = _RETRY_SECONDS_MIN

    def _next_batch(self, events_max: int) -> list[_Entry]:
        """An empty batch ends the thread, so that an idle client holds none."""
        batch: list[_Entry] = []
        size = 0
        with self._lock:
            for entry in self._entries:
                size += len(entry.body)
                # A retry can look for the earlier attempt only once that attempt's events are stored.
                must_look_up = entry.identity is not None and not entry.identity.is_settled
                if batch and (len(batch) == events_max or size > _BATCH_BYTES_MAX or must_look_up):
                    break
                batch.append(entry)
            if not batch:
                self._is_sending = False
                self._is_failing = False
                self._log_drops()
        return batch

    def _send(self, batch: list[_Entry]) -> None:
        self._asked_at = time.monotonic()
        try:
            identity = batch[0].identity
            if identity is not None and not identity.is_settled:
                identity.settle(self._service)
            results = self._service.post_events([entry.whole_body() for entry in batch])
        finally:
            self._asked_at = None
        for entry, result in zip(batch, results, strict=False):
            for warning in result.get("warnings") or []:
                _log.warning("turnline warns about %s of %r: %s", entry.type, entry.conversation_id, warning)
        self._remove(batch)


_outboxes: weakref.WeakSet[Outbox] = weakref.WeakSet()


@atexit.register
def _flush_all() -> None:
    deadline = time.monotonic() + EXIT_SECONDS
    for outbox in list(_outboxes):
        outbox.flush(deadline - time.monotonic())
        outbox.give_up()


def _reset_all() -> None:
    """A forked child has none of its parent's threads, and the parent still sends what was held."""
    for outbox in list(_outboxes):
        outbox._reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_all)
