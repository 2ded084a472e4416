"""A turn's id. All attempts at one turn must share it, even when the host has none to give."""

import hashlib
import logging
import secrets
import time

from ._service import Refused, Service

_log = logging.getLogger("turnline")


class TurnIdentity:
    """An id that is made up here ends in a mark of the request, by which a later attempt finds the turn again."""

    def __init__(self, conversation_id: str, turn_id: str | None, request: str | None, attempt: int) -> None:
        self.conversation_id = conversation_id
        self.attempt = attempt
        self._mark = hashlib.sha256(str(request or "").encode(errors="replace")).hexdigest()[:8]
        # The time comes first, because turns that start in the same millisecond are ordered by id.
        made_up = f"{time.time_ns() // 1000:014x}{secrets.token_hex(4)}-{self._mark}"
        self.turn_id = made_up if turn_id is None else turn_id
        self.is_settled = turn_id is not None or attempt == 1

    def settle(self, service: Service) -> None:
        """Adopts the id of the earlier attempt. Raises `Unavailable` while the service cannot say."""
        try:
            turns = service.newest_turns(self.conversation_id)
        except Refused as refusal:
            _log.warning("A retry with no turn_id shows as a turn of its own, as the first is not found: %s", refusal)
            turns = []
        for turn in turns:
            is_same_request = str(turn.get("turn_id")).endswith(f"-{self._mark}")
            if is_same_request and turn.get("state") != "finished" and turn.get("attempt", 1) < self.attempt:
                self.turn_id = turn["turn_id"]
                break
        self.is_settled = True
