# docker build --build-arg VERSION="$(git describe --always)" -t curvehouse .
# docker run -p 8080:8080 -v curvehouse:/data -e GITHUB_TOKEN -e CURVEHOUSE_ADMIN_TOKEN curvehouse

# DuckDB is linked through cgo and needs glibc 2.34 or later and libstdc++,
# so both stages are the same Debian; Alpine and scratch cannot run it.
FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=1 go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /out/curvehouse ./cmd/curvehouse

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates curl libstdc++6 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --create-home --shell /usr/sbin/nologin curvehouse \
    && install -d -o curvehouse -g curvehouse -m 0750 /data
COPY --from=build /out/curvehouse /usr/local/bin/curvehouse

# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENV CURVEHOUSE_DATA=/data CURVEHOUSE_ADDR=0.0.0.0:8080 CURVEHOUSE_LOG_FORMAT=json
VOLUME /data
EXPOSE 8080

# An empty volume first catches up with its archive, which can take minutes.
HEALTHCHECK --interval=30s --timeout=5s --start-period=10m \
    CMD curl --fail --silent --show-error --noproxy '*' "http://127.0.0.1:${CURVEHOUSE_ADDR##*:}/readyz" || exit 1

# Requests get 20 seconds to finish, so stop it with a timeout of 30.
ENTRYPOINT ["curvehouse"]
CMD ["serve"]
