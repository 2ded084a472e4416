# One server on SQLite: TURNLINE_TOKEN=… docker compose -f docker/compose.yaml up
name: turnline

services:
  turnline:
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      ADMIN_TOKEN: ${TURNLINE_TOKEN:?set TURNLINE_TOKEN to a long random string}
      TURNLINE_AUTH__TOKENS: '[{name = "admin", token_env = "ADMIN_TOKEN", scopes = ["admin"]}]'
    ports: ["127.0.0.1:7411:7411"]
    volumes: ["data:/data"]
    restart: unless-stopped
    stop_grace_period: 30s

volumes:
  data:
