# Two replicas on PostgreSQL, on ports 7411 and 7412. Put any load balancer in front; it needs no sticky sessions.
# TURNLINE_TOKEN=… POSTGRES_PASSWORD=… docker compose -f docker/compose.replicas.yaml up
name: turnline-replicas

x-replica: &replica
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment:
    ADMIN_TOKEN: ${TURNLINE_TOKEN:?set TURNLINE_TOKEN to a long random string}
    TURNLINE_AUTH__TOKENS: '[{name = "admin", token_env = "ADMIN_TOKEN", scopes = ["admin"]}]'
    TURNLINE_DATABASE: postgres://turnline@postgres/turnline
    PGPASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
  depends_on:
    postgres:
      condition: service_healthy
  restart: unless-stopped
  stop_grace_period: 30s

services:
  first:
    <<: *replica
    ports: ["127.0.0.1:7411:7411"]
  second:
    <<: *replica
    ports: ["127.0.0.1:7412:7411"]
  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: turnline
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD}
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "turnline"]
      interval: 2s
      retries: 30
    volumes: ["postgres:/var/lib/postgresql/data"]
    restart: unless-stopped

volumes:
  postgres:
