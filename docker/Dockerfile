# Build from the repository's root: docker build -f docker/Dockerfile -t turnline .
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo install --locked --path . --root /opt/turnline

FROM debian:bookworm-slim
# A pinned Debian version stops installing at its next security update.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 /data
COPY --from=build /opt/turnline/bin/turnline /usr/local/bin/turnline
USER 10001:10001
WORKDIR /data
VOLUME /data
# Listening beyond loopback needs a token; see compose.yaml.
ENV TURNLINE_LISTEN=0.0.0.0:7411
EXPOSE 7411
HEALTHCHECK --interval=10s --timeout=3s --start-period=30s CMD ["curl", "-fsS", "--noproxy", "*", "http://127.0.0.1:7411/readyz"]
ENTRYPOINT ["turnline"]
CMD ["serve"]
