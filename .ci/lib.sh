# shellcheck shell=bash
# shellcheck disable=SC2154
# What the steps share. `.ci/run` sets `binary` and `scratch`.

step() { printf '\n== %s\n' "$*"; }

free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }

servers=()
stop_servers() { ((${#servers[@]} == 0)) || kill "${servers[@]}" 2>/dev/null || true; }
trap stop_servers EXIT

# `serve NAME [FLAG…]` starts a server on a new database, and sets $url. It is stopped when the script ends.
serve() {
    local files=${scratch:?}/$1
    shift
    url="http://127.0.0.1:$(free_port)"
    "${binary:?}" serve --listen "${url#http://}" --database "$files.db" "$@" 2>"$files.log" &
    servers+=($!)
    curl -fs --noproxy '*' --retry 30 --retry-delay 1 --retry-connrefused -o /dev/null "$url/readyz"
}
