# `docker compose up --wait`, then `export KUBECONFIG=$PWD/.coracle/kubeconfig`. See docs/compose.md.
name: coracle

x-component: &component
  image: ${CORACLE_IMAGE:-coracle:local}
  pull_policy: never
  init: true
  restart: unless-stopped
  logging: { driver: json-file, options: { max-size: 10m, max-file: "2" } }
  depends_on:
    credentials: { condition: service_completed_successfully }

x-control-plane: &control-plane
  <<: *component
  read_only: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  networks: [cluster]

x-often: &often { interval: 2s, timeout: 5s, retries: 5, start_period: 2m }

x-readyz: &readyz
  <<: *often
  test: [CMD, curl, --fail, --silent, http://127.0.0.1:10248/readyz]

x-node: &node
  <<: *component
  command: [run-node]
  # Without SYS_PTRACE a container cannot join the namespaces of its sandbox, which runs as another user.
  cap_add: [SYS_ADMIN, NET_ADMIN, SYS_PTRACE]
  security_opt: [seccomp=unconfined, apparmor=unconfined]
  cgroup: private
  tmpfs: ["/run:exec,suid,dev"]
  extra_hosts: ["host.coracle.internal:host-gateway"]
  environment:
    CORACLE_HEALTH_ADDRESS: 127.0.0.1:10248
  healthcheck: *readyz

services:
  # Runs at every start. It alone sees the authorities' keys.
  credentials:
    image: ${CORACLE_IMAGE:-coracle:local}
    pull_policy: never
    build:
      context: .
      args:
        BASE: ${CORACLE_BASE:-node:22-bookworm-slim}
        PREBUILT: ${CORACLE_PREBUILT:-}
    command:
      - make-credentials
      - --apiserver=${CORACLE_NETWORK:-10.213.0}.10
      - --admin-server=https://127.0.0.1:${CORACLE_PORT:-6443}
      - --etcd=etcd
      - --node=node-1=${CORACLE_NETWORK:-10.213.0}.21
      - --node=node-2=${CORACLE_NETWORK:-10.213.0}.22
    network_mode: none
    volumes:
      - authorities:/credentials/authorities
      - etcd-credentials:/credentials/etcd
      - apiserver-credentials:/credentials/apiserver
      - controller-manager-credentials:/credentials/controller-manager
      - scheduler-credentials:/credentials/scheduler
      - node-1-credentials:/credentials/nodes/node-1
      - node-2-credentials:/credentials/nodes/node-2
      - ${CORACLE_OUT:-./.coracle}:/out
      # The kubeconfig is given to whoever owns this file.
      - ./docker-compose.yml:/owner:ro

  etcd:
    <<: *control-plane
    command:
      - etcd
      - --data-dir=/data/etcd
      - --listen-client-urls=https://0.0.0.0:2379
      - --advertise-client-urls=https://etcd:2379
      - --listen-peer-urls=https://127.0.0.1:2380
      - --initial-advertise-peer-urls=https://127.0.0.1:2380
      - --initial-cluster=default=https://127.0.0.1:2380
      - --logger=zap
      - --log-level=warn
    networks: [storage]
    volumes: [etcd-credentials:/credentials:ro, etcd:/data]
    healthcheck:
      <<: *often
      test: curl --fail --silent --cacert etcd-ca.crt --cert server.crt --key server.key https://127.0.0.1:2379/health?exclude=NOSPACE

  apiserver:
    <<: *control-plane
    command: [run-apiserver, "${CORACLE_NETWORK:-10.213.0}.21"]
    # For one route. Both are dropped before the server starts.
    cap_add: [NET_ADMIN, SETPCAP]
    environment:
      CORACLE_BIND_ADDRESS: 0.0.0.0
      CORACLE_ADVERTISE_ADDRESS: ${CORACLE_NETWORK:-10.213.0}.10
      # With the controller manager's grace period, a ReplicaSet replaces the pods of a dead node within half a minute.
      CORACLE_REPLICA_TOLERATION_SECONDS: 4
    ports: ["127.0.0.1:${CORACLE_PORT:-6443}:6443"]
    networks:
      storage:
      cluster: { ipv4_address: "${CORACLE_NETWORK:-10.213.0}.10" }
    volumes: [apiserver-credentials:/credentials:ro]
    healthcheck:
      <<: *often
      test: [CMD, curl, --fail, --silent, --cacert, ca.crt, https://127.0.0.1:6443/readyz]

  controller-manager:
    <<: *control-plane
    command: [coracle, controller-manager]
    environment:
      CORACLE_HEALTH_ADDRESS: 127.0.0.1:10248
      CORACLE_LEADER_ELECT_IDENTITY: controller-manager
      CORACLE_NODE_MONITOR_GRACE_PERIOD: 20s
    volumes: [controller-manager-credentials:/credentials:ro]
    healthcheck: *readyz

  scheduler:
    <<: *control-plane
    command: [coracle, scheduler]
    environment:
      CORACLE_HEALTH_ADDRESS: 127.0.0.1:10248
      CORACLE_LEADER_ELECT_IDENTITY: scheduler
    volumes: [scheduler-credentials:/credentials:ro]
    healthcheck: *readyz

  node-1:
    <<: *node
    hostname: node-1
    networks:
      cluster: { ipv4_address: "${CORACLE_NETWORK:-10.213.0}.21" }
    volumes: [node-1-credentials:/credentials:ro, node-1-images:/var/lib/containerd, node-1-data:/var/lib/coracle]

  node-2:
    <<: *node
    hostname: node-2
    networks:
      cluster: { ipv4_address: "${CORACLE_NETWORK:-10.213.0}.22" }
    volumes: [node-2-credentials:/credentials:ro, node-2-images:/var/lib/containerd, node-2-data:/var/lib/coracle]

  # Runs only if your docker-compose.override.yml gives it ports. See docs/compose.md.
  publisher:
    <<: *control-plane
    scale: 0
    entrypoint: [run-publisher, "${CORACLE_NETWORK:-10.213.0}.21", "${CORACLE_NETWORK:-10.213.0}.22"]
    # For one route. Both are dropped before it listens.
    cap_add: [NET_ADMIN, SETPCAP]
    dns: [10.96.0.10]
    healthcheck: *readyz

networks:
  # Only etcd and the API server are on this one.
  storage:
    internal: true
  cluster:
    # A published port that names no address is on loopback.
    driver_opts: { com.docker.network.bridge.host_binding_ipv4: 127.0.0.1 }
    ipam:
      config:
        - subnet: ${CORACLE_NETWORK:-10.213.0}.0/24
          ip_range: ${CORACLE_NETWORK:-10.213.0}.128/25
          gateway: ${CORACLE_NETWORK:-10.213.0}.1

volumes:
  authorities:
  etcd:
  etcd-credentials:
  apiserver-credentials:
  controller-manager-credentials:
  scheduler-credentials:
  node-1-credentials:
  node-1-images:
  node-1-data:
  node-2-credentials:
  node-2-images:
  node-2-data:
