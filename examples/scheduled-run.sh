#!/bin/sh
# A scheduled job that reports itself with plain curl: it packs a folder, waits for approval, then tests the archive.
# The row's running time leaves the wait out.
#
#   examples/scheduled-run.sh [FOLDER]      Answer y or n on stdin. Reads TURNLINE_URL and TURNLINE_TOKEN.
set -eu
url=${TURNLINE_URL:-http://127.0.0.1:7411}
folder=${1:-.}
run=$(date -u +%Y%m%dT%H%M%SZ)-$$
archive=$(mktemp)

# A service that is down must not stop the job.
call() {
  curl -fsS -m 5 -H "Authorization: Bearer ${TURNLINE_TOKEN:-}" "$@" || true
}

# Each event happens once in a run, so its type is its event_id, and a retry is safe.
report() {
  call --retry 2 -o /dev/null "$url/v1/events" \
    -d "{\"type\": \"$1\", \"conversation_id\": \"nightly-archive\", \"turn_id\": \"$run\", \"event_id\": \"$run-$1\", $2}"
}

finish() {
  rm -f "$archive"
  report lease.ended "\"state\": \"$state\", \"result\": \"$result\""
  call -w '\n' "$url/v1/conversations/nightly-archive"
}

state=failed result=
trap finish EXIT
trap 'state=cancelled; exit 130' INT TERM

report lease.started '"origin": "scheduled", "task_id": "nightly-archive", "request": "Archive the folder"'
tar -czf "$archive" -C "$folder" .

report approval.requested '"wait_id": "test", "text": "Test the archive?"'
printf 'Test the archive? [y/N] ' >&2
read -r answer || answer=n
report approval.resolved '"wait_id": "test"'

if [ "$answer" = y ]; then
  gzip -t "$archive"
  count=$(tar -tzf "$archive" | wc -l)
  state=finished result="Packed and tested $((count)) entries"
else
  state=cancelled
fi
