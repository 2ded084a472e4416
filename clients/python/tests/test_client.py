"""What is Python's own in the client, against a stand-in that records what it is sent."""

import asyncio
import json
import multiprocessing
import threading
import time
import unittest
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from unittest import mock

import turnline


class Recording(unittest.IsolatedAsyncioTestCase):
    def setUp(self) -> None:
        batches: list[list[dict[str, Any]]] = []
        statuses: list[int] = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                batches.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response(statuses.pop(0) if statuses else 200)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(b'{"results": []}')

            def log_message(self, *_: object, **__: object) -> None:
                pass

        server = self.enterContext(HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        self.addCleanup(server.shutdown)
        self.batches = batches
        self.statuses = statuses
        self.client = turnline.Client(f"http://127.0.0.1:{server.server_port}")

    def events(self) -> list[dict[str, Any]]:
        self.assertTrue(self.client.flush(30))
        return [event for batch in self.batches for event in batch]

    async def test_events_are_dated_numbered_and_name_their_attempt(self) -> None:
        async with self.client.turn(7, turn_id="job", attempt=3) as turn:
            turn.agent = "billing"
            turn.round("Reading the order")
            async with turn.question("Which order?"), turn.paused(), turn.paused():
                turn.message("user", {"order": 1042})
        events = self.events()
        types = "lease.started round question.asked lease.paused message.saved lease.resumed question.resolved"
        self.assertEqual([event["type"] for event in events], [*types.split(), "lease.ended"])
        self.assertEqual(
            {(each["conversation_id"], each["turn_id"], each["attempt"]) for each in events}, {("7", "job", 3)}
        )
        self.assertEqual(len({event["event_id"] for event in events}), len(events))
        self.assertEqual([events[1]["agent"], events[-1]["started_at"]], ["billing", events[0]["at"]])

    async def test_a_cancelled_task_cancels_its_turn(self) -> None:
        async def work() -> None:
            async with self.client.turn("c1") as turn, turn.approval("Go on?"):
                await asyncio.Event().wait()

        task = asyncio.create_task(work())
        await asyncio.sleep(0)
        task.cancel()
        with self.assertRaises(asyncio.CancelledError):
            await task
        self.assertEqual(self.events()[-1]["state"], "cancelled")

    def test_an_exception_chooses_the_state_and_goes_on(self) -> None:
        cases: list[tuple[BaseException, str, str | None]] = [
            (ValueError("no such order"), "failed", "ValueError: no such order"),
            (ExceptionGroup("tasks", [TimeoutError()]), "failed", "TimeoutError"),
            (KeyboardInterrupt(), "cancelled", None),
            (SystemExit(0), "interrupted", None),
        ]
        for exception, state, error in cases:
            with self.assertRaises(type(exception)), self.client.turn("c1"):
                raise exception
            end = self.events()[-1]
            self.assertEqual([end["state"], end.get("error")], [state, error])

    def test_a_failed_request_is_sent_again_unchanged(self) -> None:
        self.statuses += [503, 302, 401]
        with self.assertLogs("turnline") as log:
            self.client.send({"type": "session.ended", "conversation_id": "c1"})
            self.assertEqual(self.events(), [self.batches[0][0]] * 4)
        self.assertIn("503", log.output[0])

    def test_many_events_share_a_request(self) -> None:
        with self.client.turn("c1") as turn:
            for _ in range(2000):
                turn.tool("read_file")
        self.assertEqual(sum(event["type"] == "tool.finished" for event in self.events()), 2000)
        self.assertGreater(max(map(len, self.batches)), 1)
        self.assertLessEqual(max(map(len, self.batches)), 500)

    def test_a_value_that_is_not_json_costs_only_its_event(self) -> None:
        with self.assertLogs("turnline"), self.client.turn("c1") as turn:
            turn.usage(cost_usd=float("nan"))
        self.assertEqual([event["type"] for event in self.events()], ["lease.started", "lease.ended"])

    def test_dates_run_on_when_the_clock_steps_back(self) -> None:
        turn = self.client.turn("c1").start()
        with mock.patch("time.time", return_value=time.time() - 60):
            time.sleep(0.05)
            turn.end()
        events = self.events()
        self.assertGreaterEqual(events[-1]["at"] - events[0]["at"], 49)

    def test_a_forked_worker_sends_its_own_events(self) -> None:
        def work() -> None:
            with self.client.turn("child"):
                pass
            self.client.flush(30)

        self.statuses += [503]
        with self.assertLogs("turnline"):
            self.client.send({"type": "session.ended", "conversation_id": "parent"})
            while not self.batches:
                time.sleep(0.01)
            child = multiprocessing.get_context("fork").Process(target=work)
            child.start()
            child.join()
            senders = sorted(event["conversation_id"] for event in self.events())
        self.assertEqual(senders, ["child", "child", "parent", "parent"])

    def test_mistakes_in_setting_up_are_named(self) -> None:
        with self.assertRaisesRegex(ValueError, "URL"):
            turnline.Client("localhost:7411")
        with self.assertRaisesRegex(ValueError, "attempt"):
            self.client.turn("c1", attempt=0)
        with self.assertRaisesRegex(ValueError, "user_id"):
            turnline.viewer_token("a-secret-of-sixteen-characters")


if __name__ == "__main__":
    unittest.main()
