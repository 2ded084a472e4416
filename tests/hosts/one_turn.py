"""Lets a real coding agent play one turn against a scripted model, and checks the row that turnline shows.

Usage: one_turn.py TURNLINE PROGRAMS HOST [RECORDING]

PROGRAMS is the folder with the agents' commands. With RECORDING, the hooks' payloads and the transcript are written to
that file, for the replay tests. `.ci/steps/agents` runs this in a namespace that has no network but its loopback.
"""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from scripted_model import ANSWER, INPUT_TOKENS, NARRATION, PROMPT, Json, ScriptedModel, ToolCall

SERVICE = "http://127.0.0.1:7411"
PATIENCE_SECONDS = 60
# The lines of a transcript that the adapters read. The others hold the agents' long system prompts.
RECORDED_LINES = {"user", "assistant", "cost-state", "ai-title", "event_msg", "gemini"}


@dataclass
class Agent:
    """What it takes to run a host with no account. MODEL_URL stands for the scripted model's address."""

    command: list[str]
    call: ToolCall
    environment: dict[str, str]
    settings: dict[str, str]
    hooks_file: str


def agent_for(host: str, changelog: str) -> Agent:
    if host == "claude-code":
        return Agent(
            ["claude", "--permission-mode", "acceptEdits", "--print", PROMPT],
            ToolCall("Write", {"file_path": changelog, "content": "# Changes\n"}),
            {
                "ANTHROPIC_BASE_URL": "MODEL_URL",
                "ANTHROPIC_API_KEY": "made-up",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            },
            {},
            ".claude/settings.json",
        )
    if host == "codex":
        patch = "*** Begin Patch\n*** Add File: CHANGES.md\n+# Changes\n*** End Patch"
        provider = '{name = "Scripted", base_url = "MODEL_URL/v1", wire_api = "responses"}'
        features = "{apps = false, plugins = false}"
        config = f'model_provider = "scripted"\nmodel_providers.scripted = {provider}\nfeatures = {features}\n'
        return Agent(
            # Only a terminal can trust hooks, and these are the test's own.
            ["codex", "exec", "--dangerously-bypass-hook-trust", "--sandbox", "workspace-write", PROMPT],
            ToolCall("exec", f"await tools.apply_patch({json.dumps(patch)})"),
            {},
            {".codex/config.toml": config + "analytics.enabled = false\n"},
            ".codex/hooks.json",
        )
    if host == "gemini":
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": False}},
            "privacy": {"usageStatisticsEnabled": False},
            "tools": {"useRipgrep": False},
        }
        return Agent(
            ["gemini", "--model", "gemini-2.5-pro", "--approval-mode", "auto_edit", "--prompt", PROMPT],
            ToolCall("write_file", {"file_path": changelog, "content": "# Changes\n"}),
            {"GOOGLE_GEMINI_BASE_URL": "MODEL_URL", "GEMINI_API_KEY": "made-up"},
            {".gemini/settings.json": json.dumps(settings)},
            ".gemini/settings.json",
        )
    scripted = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": "MODEL_URL/v1"}, "models": {"one": {}}}
    offline = {f"OPENCODE_DISABLE_{feature}": "1" for feature in ["MODELS_FETCH", "DEFAULT_PLUGINS", "AUTOUPDATE"]}
    return Agent(
        ["opencode", "run", "--model", "scripted/one", PROMPT],
        ToolCall("write", {"filePath": changelog, "content": "# Changes\n"}),
        {**offline, "npm_config_offline": "true"},
        {".config/opencode/opencode.json": json.dumps({"provider": {"scripted": scripted}})},
        ".config/opencode/plugins/turnline.js",
    )


def read(path: str) -> list[Json]:
    """The items of a list, or none while the service is starting."""
    try:
        with urllib.request.urlopen(SERVICE + path, timeout=5) as reply:
            return list(json.load(reply)["items"])
    except OSError:
        return []


def observe() -> Json:
    for row in read("/v1/conversations"):
        trail = read(f"/v1/conversations/{row['id']}/turns/{row['turn_id']}/headlines")
        return {
            "state": row["state"],
            "subtitle": row["subtitle"],
            "meta": row["meta"],
            "project": Path(row["project_id"]).name,
            "host": row["metadata"].get("host"),
            "branch": row["metadata"].get("branch"),
            "is_timed": row["timing"]["duration_ms"] >= 1000 and not row["timing"]["incomplete"],
            "is_narrated": any(NARRATION.rstrip(".") in line["text"] for line in trail),
            "input_tokens": (row["usage"] or {}).get("input_tokens"),
        }
    return {}


def check_row(host: str) -> None:
    expected = {
        "state": "finished",
        "subtitle": ANSWER,
        "meta": "±1 file",
        "project": "shop",
        "host": host,
        "branch": "changelog",
        "is_timed": True,
        "is_narrated": True,
        "input_tokens": 2 * INPUT_TOKENS,
    }
    deadline = time.monotonic() + PATIENCE_SECONDS / 4
    while (observed := observe()) != expected:
        if time.monotonic() > deadline:
            sys.exit(f"{host}: expected {expected}\n{host}: observed {observed}")
        time.sleep(0.2)
    print(f"{host}: the row is right")


def tap_hooks(hooks_file: Path, turnline: Path, folder: Path) -> None:
    """Puts a script before the hook, which keeps each payload under its time."""
    tap = folder / "tap"
    tap.write_text(f'#!/bin/sh\ntee "{folder}/$(date +%s%3N).payload" | {turnline} "$@" --pid=$PPID\n')
    tap.chmod(0o755)
    hooks_file.write_text(hooks_file.read_text().replace(str(turnline), str(tap)).replace('--pid=\\"$PPID\\"', ""))


def write_recording(folder: Path, recording: Path) -> None:
    entries: list[Json] = [
        {"at_ms": int(path.stem), "hook": json.loads(path.read_text())} for path in sorted(folder.glob("*.payload"))
    ]
    began_ms = at_ms = entries[0]["at_ms"]
    transcript = entries[-1]["hook"].get("transcript_path")
    for line in map(json.loads, Path(transcript).read_text().splitlines() if transcript else []):
        if "timestamp" in line:
            at_ms = int(datetime.fromisoformat(line["timestamp"]).timestamp() * 1000)
        if line.get("type") in RECORDED_LINES:
            entries.append({"at_ms": max(at_ms, began_ms), "transcript": line})
    entries.sort(key=lambda entry: entry["at_ms"])
    text = "".join(json.dumps(entry) + "\n" for entry in entries)
    as_folder_name = str(folder).replace("/", "-").replace("_", "-").replace(".", "-")
    recording.write_text(text.replace(str(folder), "/home/dev").replace(as_folder_name, "-home-dev"))


def play(turnline: Path, programs: Path, host: str, home: Path, recording: Path | None) -> None:
    shop = home / "shop"
    agent = agent_for(host, str(shop / "CHANGES.md"))
    model = ScriptedModel(agent.call)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    environment = {"HOME": str(home), "PATH": f"{programs}:{os.environ['PATH']}", "LANG": "C.UTF-8"}
    environment |= {name: value.replace("MODEL_URL", model.url) for name, value in agent.environment.items()}
    for name, text in agent.settings.items():
        (home / name).parent.mkdir(parents=True)
        (home / name).write_text(text.replace("MODEL_URL", model.url))

    def run(command: list[str]) -> None:
        try:
            subprocess.check_output(
                command, cwd=shop, env=environment, input=b"", stderr=subprocess.STDOUT, timeout=PATIENCE_SECONDS
            )
        except (subprocess.CalledProcessError, subprocess.TimeoutExpired) as error:
            sys.exit(f"{error}\n{(error.output or b'').decode()}")

    shop.mkdir()
    run(["git", "init", "--initial-branch", "changelog"])
    run([str(turnline), "hooks", host, "--install"])
    if recording:
        tap_hooks(home / agent.hooks_file, turnline, home)
    with subprocess.Popen([turnline, "serve"], cwd=home, env=environment, stderr=subprocess.DEVNULL) as service:
        try:
            run(agent.command)
            check_row(host)
        finally:
            service.terminate()
    if recording:
        write_recording(home, recording)


def main() -> None:
    turnline, programs, host, *rest = sys.argv[1:]
    if len(Path("/proc/net/route").read_text().splitlines()) > 1:
        sys.exit("the agents must not reach a network; run this through .ci/steps/agents")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        play(Path(turnline).resolve(), Path(programs), host, Path(home), Path(rest[0]) if rest else None)


if __name__ == "__main__":
    main()
