"""Times `turnline hook` from start to exit, with the service up, hung and down. Usage: hook_cost.py TURNLINE"""

import json
import signal
import socket
import statistics
import subprocess
import sys
import tempfile
import time

CALLS = 300


def measure(state: str, command: list[str], home: str) -> None:
    times_ms = []
    for number in range(CALLS):
        payload = {
            "session_id": "s1",
            "cwd": home,
            "hook_event_name": "PostToolUse" if number % 2 else "PreToolUse",
            "tool_name": "Read",
            "tool_use_id": f"{state}-{number // 2}",
            "tool_response": "x" * 20_000,
        }
        began = time.perf_counter()
        subprocess.run(command, input=json.dumps(payload).encode(), env={"HOME": home}, check=True)
        times_ms.append((time.perf_counter() - began) * 1000)
        time.sleep(0.01)
    percentiles = statistics.quantiles(times_ms, n=100)
    print(f"{state}: p50 {percentiles[49]:.1f} ms, p99 {percentiles[98]:.1f} ms")


def main() -> None:
    turnline = sys.argv[1]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
    hook = [turnline, "hook", "claude-code", f"--url=http://{address}"]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        serve = [turnline, "serve", "--listen", address, "--database", f"{home}/turnline.db"]
        with subprocess.Popen(serve, stderr=subprocess.DEVNULL) as service:
            try:
                time.sleep(1)
                measure("up", hook, home)
                service.send_signal(signal.SIGSTOP)
                measure("hung", hook, home)
            finally:
                service.kill()
        measure("down", hook, home)


if __name__ == "__main__":
    main()
