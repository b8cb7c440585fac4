# One image for every container of docker-compose.yml. It needs no BuildKit.
ARG BASE=node:22-bookworm-slim

FROM ${BASE} AS build
WORKDIR /source
COPY . .
# For a build with no network: run `npm run build` first, and use a BASE that has deploy/container/packages.
ARG PREBUILT=
RUN [ -n "$PREBUILT" ] || { npm ci --ignore-scripts --no-audit --no-fund && npm run build; }

FROM ${BASE}
COPY deploy/container/packages /tmp/packages
RUN dpkg --status $(cat /tmp/packages) >/dev/null 2>&1 || { apt-get update \
    && apt-get install --yes --no-install-recommends $(cat /tmp/packages) && rm -rf /var/lib/apt/lists/*; }
COPY --from=build /source/package.json /opt/coracle/
COPY --from=build /source/bin /opt/coracle/bin
COPY --from=build /source/dist /opt/coracle/dist
COPY deploy/containerd.toml /etc/containerd/config.toml
COPY deploy/container/bin/ /usr/local/bin/
RUN ln -s /opt/coracle/bin/coracle.js /usr/local/bin/coracle && coracle image built-in /opt/coracle/images.tar
WORKDIR /credentials
ENTRYPOINT ["with-settings"]
CMD ["coracle", "--help"]
