"""Puts one client, in a worker process, before a real service that is killed, frozen and restarted.

TURNLINE_BIN names the service's binary, and WORKER is the command that runs the client's worker.
"""

import json
import os
import shlex
import signal
import socket
import subprocess
import tempfile
import time
import unittest
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any

TOKEN = "a-token-for-the-clients-tests"
JWT_SECRET = "a-secret-for-the-clients-tests"
SETTINGS = f"""
[auth]
jwt_secret = "{JWT_SECRET}"
[[auth.tokens]]
name = "worker"
token = "{TOKEN}"
scopes = ["ingest", "read"]
projects = ["shop"]
"""
ANSWER = "Fixed the missing VAT line in the export."
Row = dict[str, Any]


class Service:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        (folder / "turnline.toml").write_text(SETTINGS)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.start()

    def start(self) -> None:
        command = [os.environ["TURNLINE_BIN"], "serve", "--listen", self.address]
        self.process = subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL)
        self.eventually("/v1/conversations", lambda page: "items" in page)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def get(self, path: str, token: str = TOKEN) -> Row:
        request = urllib.request.Request(f"http://{self.address}{path}", headers={"Authorization": f"Bearer {token}"})
        with urllib.request.urlopen(request, timeout=30) as reply:
            return dict(json.load(reply))

    def eventually(self, path: str, is_right: Callable[[Row], bool]) -> Row:
        deadline = time.monotonic() + 30
        seen: object = None
        while time.monotonic() < deadline:
            try:
                seen = reply = self.get(path)
                if is_right(reply):
                    return reply
            except OSError as error:
                seen = error
            time.sleep(0.05)
        raise AssertionError(f"{path} stayed {seen}")

    def row(self, state: str, conversation_id: str = "c1") -> Row:
        return self.eventually(f"/v1/conversations/{conversation_id}", lambda row: row["state"] == state)

    def turns(self) -> list[Row]:
        return list(self.get("/v1/conversations/c1/turns")["items"])


class Worker:
    def __init__(self, service: Service, ttl_seconds: float, buffer_events_max: int) -> None:
        settings = {
            "TURNLINE_URL": f"http://{service.address}",
            "TURNLINE_TOKEN": TOKEN,
            "TTL_SECONDS": str(ttl_seconds),
            "BUFFER_EVENTS_MAX": str(buffer_events_max),
        }
        pipe = subprocess.PIPE
        command = shlex.split(os.environ["WORKER"])
        self.process = subprocess.Popen(
            command, env=os.environ | settings, stdin=pipe, stdout=pipe, stderr=pipe, text=True
        )
        self._read_until_done()

    def do(self, *steps: str) -> str:
        """Returns what the steps printed."""
        assert self.process.stdin
        self.process.stdin.write("".join(f"{step}\n" for step in steps))
        self.process.stdin.flush()
        return "".join(self._read_until_done() for _ in steps).strip()

    def leave(self) -> str:
        """Lets the process end by itself, and returns its log."""
        _, log = self.process.communicate(timeout=30)
        assert self.process.returncode == 0, log
        return log

    def kill(self) -> None:
        with self.process:
            self.process.kill()

    def _read_until_done(self) -> str:
        assert self.process.stdout
        printed = ""
        while (line := self.process.stdout.readline()) != "done\n":
            assert line, self.leave()
            printed += line
        return printed


class WithService(unittest.TestCase):
    def setUp(self) -> None:
        self.service = Service(Path(self.enterContext(tempfile.TemporaryDirectory())))
        self.addCleanup(self.service.kill)

    def worker(self, ttl_seconds: float = 60, buffer_events_max: int = 10_000) -> Worker:
        worker = Worker(self.service, ttl_seconds, buffer_events_max)
        self.addCleanup(worker.kill)
        return worker

    def test_a_turn_fills_the_row(self) -> None:
        worker = self.worker()
        worker.do("start|c1||1", "rounds|2", "flush")
        self.assertEqual(self.service.row("running")["subtitle"], "Reading part 2")
        worker.do("ask|Edit the exporter?")
        self.assertEqual(self.service.row("waiting")["attention"]["text"], "Edit the exporter?")
        worker.do("approve", "the rest", "write|export.py", *["usage|100"] * 3, f"finish|{ANSWER}")
        # The service warns of a field that it does not know, and the client logs that.
        self.assertEqual(worker.leave(), "")

        row = self.service.eventually("/v1/conversations/c1", lambda row: row["subtitle"] == ANSWER)
        self.assertEqual([row["project_id"], row["user_id"], row["meta"]], ["shop", "ada", "±1 file"])
        self.assertEqual([row["usage"]["input_tokens"], row["usage"]["cost_usd"]], [300, 0.3])
        self.assertFalse(row["timing"]["incomplete"])

    def test_another_worker_resumes_a_turn_that_was_left_waiting(self) -> None:
        first = self.worker()
        first.do("start|c1|job-1|1", "leave waiting|Refund it?", "flush")
        first.leave()
        self.assertEqual(self.service.row("waiting")["subtitle"], "Refund it?")
        second = self.worker()
        second.do("resume|c1|job-1")
        self.service.row("running")
        second.do(f"finish|{ANSWER}", "flush")
        self.assertEqual(second.leave(), "")
        [turn] = self.service.turns()
        self.assertEqual([turn["state"], turn["request"], turn["timing"]["incomplete"]], ["finished", "Fix it", False])
        self.assertGreater(turn["timing"]["waiting_ms"], 0)

    def test_renewals_keep_a_quiet_turn_alive_past_its_ttl(self) -> None:
        worker = self.worker(ttl_seconds=3)
        worker.do("start|c1||1")
        time.sleep(6)
        row = self.service.get("/v1/conversations/c1")
        self.assertEqual([row["state"], row["timing"]["incomplete"]], ["running", False])

    def test_a_retry_takes_over_from_a_killed_worker_without_the_gap(self) -> None:
        began = time.monotonic()
        first = self.worker(ttl_seconds=2)
        first.do("start|c1|job-1|1")
        time.sleep(0.5)
        first.do("rounds|1", "flush")
        first.kill()
        killed = time.monotonic()
        self.service.row("interrupted")
        gap_seconds = time.monotonic() - killed
        self.worker().do("start|c1|job-1|2", f"finish|{ANSWER}", "flush")

        [turn] = self.service.turns()
        self.assertEqual([turn["state"], turn["attempt"], turn["timing"]["incomplete"]], ["finished", 2, True])
        self.assertGreaterEqual(turn["timing"]["duration_ms"], 499)
        self.assertLess(turn["timing"]["duration_ms"], (time.monotonic() - began - gap_seconds) * 1000)

    def test_a_retry_with_no_turn_id_finds_its_turn_and_a_repeated_request_does_not(self) -> None:
        self.worker().do("start|c1||1", "fail|The model is overloaded", "flush")
        self.assertIn("The model is overloaded", self.service.row("failed")["subtitle"])
        self.worker().do("start|c1||2", f"finish|{ANSWER}", "start|c1||1", f"finish|{ANSWER}", "flush")
        turns = [[turn["state"], turn["attempt"], turn["error"]] for turn in self.service.turns()]
        self.assertEqual(turns, [["finished", 1, None], ["finished", 2, None]])

    def test_a_restart_of_the_service_costs_no_time(self) -> None:
        worker = self.worker()
        worker.do("start|c1||1", "flush")
        time.sleep(1)
        self.service.kill()
        self.service.start()
        self.service.row("running")
        worker.do(f"finish|{ANSWER}", "flush")
        timing = self.service.row("finished")["timing"]
        self.assertGreaterEqual(timing["duration_ms"], 999)
        self.assertFalse(timing["incomplete"])

    def test_an_outage_longer_than_the_ttl_loses_nothing(self) -> None:
        worker = self.worker(ttl_seconds=3)
        worker.do("start|c1||1", "flush")
        self.service.kill()
        time.sleep(4)
        worker.do("ask|Go on?")
        time.sleep(0.5)
        worker.do("approve", "usage|100", f"finish|{ANSWER}", "start|c2||1", "fail|No such file")
        self.service.start()

        self.service.row("failed", "c2")
        row = self.service.row("finished")
        self.assertGreaterEqual(row["timing"]["duration_ms"], 3999)
        self.assertGreaterEqual(row["timing"]["waiting_ms"], 499)
        self.assertEqual([row["timing"]["incomplete"], row["usage"]["input_tokens"]], [False, 100])
        self.assertIn("turnline is not taking events", worker.leave())

    def test_a_frozen_service_holds_up_no_step(self) -> None:
        worker = self.worker()
        self.service.process.send_signal(signal.SIGSTOP)
        worker.do("start|c1||1", "usage|100", f"finish|{ANSWER}")
        self.service.process.send_signal(signal.SIGCONT)
        self.assertEqual(self.service.row("finished")["usage"]["input_tokens"], 100)

    def test_a_suspended_worker_does_not_count_its_sleep(self) -> None:
        worker = self.worker(ttl_seconds=1)
        began = time.monotonic()
        worker.do("start|c1||1", "flush")
        worker.process.send_signal(signal.SIGSTOP)
        time.sleep(2)
        worker.process.send_signal(signal.SIGCONT)
        worker.do(f"finish|{ANSWER}", "flush")
        timing = self.service.row("finished")["timing"]
        self.assertLess(timing["duration_ms"], (time.monotonic() - began - 1.9) * 1000)
        self.assertTrue(timing["incomplete"])

    def test_a_full_buffer_drops_old_rounds_and_says_so(self) -> None:
        worker = self.worker(buffer_events_max=20)
        self.service.kill()
        worker.do("start|c1||1", "usage|100", "rounds|500", f"finish|{ANSWER}")
        self.service.start()
        row = self.service.row("finished")
        self.assertEqual([row["activity"]["text"], row["usage"]["input_tokens"]], ["Reading part 500", 100])
        self.assertFalse(row["timing"]["incomplete"])
        self.assertIn("buffer of events for turnline is full", worker.leave())

    def test_a_refused_event_does_not_lose_its_batch_mates(self) -> None:
        worker = self.worker()
        self.service.kill()
        worker.do("start|c1||1", "usage|100", "usage|-1", "title|..|No such id", "usage|100", f"finish|{ANSWER}")
        self.service.start()
        self.assertEqual(self.service.row("finished")["usage"]["input_tokens"], 200)
        log = worker.leave()
        self.assertEqual(log.count("turnline refused"), 2, log)
        self.assertIn("input_tokens", log)

    def test_what_is_held_is_sent_when_the_process_exits(self) -> None:
        worker = self.worker()
        self.service.kill()
        worker.do("title|c1|Sent last")
        time.sleep(3)
        self.service.start()
        worker.leave()
        self.assertEqual(self.service.get("/v1/conversations/c1")["title"], "Sent last")

    def test_an_outage_lets_the_process_exit_and_logs_the_loss(self) -> None:
        worker = self.worker()
        self.service.kill()
        worker.do("start|c1||1", f"finish|{ANSWER}")
        self.assertIn("Dropped 2 events", worker.leave())

    def test_a_viewer_token_reads_its_own_users_rows(self) -> None:
        worker = self.worker()
        worker.do("start|c1||1", "flush")
        for user_id, ids in [("ada", ["c1"]), ("bob", [])]:
            page = self.service.get("/v1/conversations", worker.do(f"token|{JWT_SECRET}|{user_id}"))
            self.assertEqual([row["id"] for row in page["items"]], ids)


if __name__ == "__main__":
    unittest.main()
