FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build $(cat cmd/release/build.flags) -ldflags "-s -w -funcalign=16 -X main.version=$VERSION" -o /out/bot ./cmd/bot \
    && mkdir /out/data

# Certificates, /tmp and a user; no shell and no C library.
FROM gcr.io/distroless/static-debian12:nonroot
COPY --from=build /out/bot /usr/local/bin/bot
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532

# config.toml, the store and its backups are all found from here.
WORKDIR /data
VOLUME /data

HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["bot", "health"]
ENTRYPOINT ["bot"]
CMD ["serve"]
