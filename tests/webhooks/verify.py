"""Receives a running service's webhooks, and verifies each with the `standardwebhooks` package.

Usage: WEBHOOK_SECRET=whsec_… verify.py SERVICE_URL RECEIVER_PORT
"""

import json
import os
import sys
import urllib.request
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks.webhooks import Webhook, WebhookVerificationError

QUESTION = "Törölhetem a 日志 folder?"


@dataclass
class Delivery:
    headers: dict[str, str]
    body: bytes


deliveries: list[Delivery] = []


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"]))
        deliveries.append(Delivery(dict(self.headers), body))
        # The first delivery fails, so that a retry is verified too.
        self.send_response(500 if len(deliveries) == 1 else 204)
        self.end_headers()


def post(service_url: str, event_type: str) -> None:
    event = {"type": event_type, "conversation_id": "c1", "turn_id": "t1", "text": QUESTION}
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    opener.open(f"{service_url}/v1/events", json.dumps(event).encode()).close()


def is_refused(verifier: Webhook, delivery: Delivery) -> bool:
    try:
        verifier.verify(delivery.body, delivery.headers)
    except WebhookVerificationError:
        return True
    return False


def main() -> None:
    service_url, receiver_port = sys.argv[1:]
    with HTTPServer(("127.0.0.1", int(receiver_port)), Receiver) as server:
        server.timeout = 30
        post(service_url, "approval.requested")
        post(service_url, "approval.resolved")
        for _ in range(3):
            server.handle_request()

    verifier = Webhook(os.environ["WEBHOOK_SECRET"])
    notices = [verifier.verify(delivery.body, delivery.headers) for delivery in deliveries]
    assert [notice["type"] for notice in notices] == ["attention.opened", "attention.opened", "attention.cleared"]
    assert notices[0]["data"]["attention"]["text"] == QUESTION
    failed, retried, cleared = (delivery.headers["webhook-id"] for delivery in deliveries)
    assert failed == retried != cleared
    assert is_refused(verifier, Delivery(deliveries[0].headers, deliveries[2].body))
    print(f"{len(notices)} signatures verified")


if __name__ == "__main__":
    main()
