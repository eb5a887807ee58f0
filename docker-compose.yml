# The store and five lock nodes for lockbench's --redis flag: see docs/live.md. The profiles
# sentinel, cluster and postgres each add a set-up: see docs/setups.md.
# They keep no data and have no password, so their ports are open on loopback only.
name: lockbench

x-node: &node
  image: redis:8
  command: ["redis-server", "--save", ""]
  healthcheck:
    test: ["CMD", "redis-cli", "ping"]
    interval: 1s
    retries: 30

# Sentinels and a cluster tell their clients the addresses that they use themselves. So
# they share the host's network, where 127.0.0.1 means the same to all of them.
x-sentinel: &sentinel
  image: redis:8
  network_mode: host
  profiles: [sentinel]

x-cluster: &cluster
  image: redis:8
  network_mode: host
  profiles: [cluster]

services:
  store:
    <<: *node
    ports: ["127.0.0.1:6380:6379"]
  lock1:
    <<: *node
    ports: ["127.0.0.1:6381:6379"]
  lock2:
    <<: *node
    ports: ["127.0.0.1:6382:6379"]
  lock3:
    <<: *node
    ports: ["127.0.0.1:6383:6379"]
  lock4:
    <<: *node
    ports: ["127.0.0.1:6384:6379"]
  lock5:
    <<: *node
    ports: ["127.0.0.1:6385:6379"]

  primary:
    <<: *sentinel
    command: [redis-server, --bind, 127.0.0.1, --port, "6390", --save, "", --repl-diskless-sync-delay, "0"]
  replica:
    <<: *sentinel
    command: [redis-server, --bind, 127.0.0.1, --port, "6391", --save, "", --replicaof, 127.0.0.1, "6390"]
  sentinel1:
    <<: *sentinel
    command: [sh, -c, "touch sentinel.conf && exec redis-server sentinel.conf --sentinel monitor lockbench 127.0.0.1 6390 2 --bind 127.0.0.1 --port 26390"]
  sentinel2:
    <<: *sentinel
    command: [sh, -c, "touch sentinel.conf && exec redis-server sentinel.conf --sentinel monitor lockbench 127.0.0.1 6390 2 --bind 127.0.0.1 --port 26391"]
  sentinel3:
    <<: *sentinel
    command: [sh, -c, "touch sentinel.conf && exec redis-server sentinel.conf --sentinel monitor lockbench 127.0.0.1 6390 2 --bind 127.0.0.1 --port 26392"]
    healthcheck:
      test: ["CMD-SHELL", "redis-cli -p 26392 sentinel ckquorum lockbench | grep -q 'OK 3' && redis-cli -p 6390 info replication | grep -q state=online"]
      interval: 1s
      retries: 60

  cluster1:
    <<: *cluster
    command: [redis-server, --bind, 127.0.0.1, --port, "6401", --save, "", --repl-diskless-sync-delay, "0", --cluster-enabled, "yes", --cluster-port, "16401"]
  cluster2:
    <<: *cluster
    command: [redis-server, --bind, 127.0.0.1, --port, "6402", --save, "", --repl-diskless-sync-delay, "0", --cluster-enabled, "yes", --cluster-port, "16402"]
  cluster3:
    <<: *cluster
    command: [redis-server, --bind, 127.0.0.1, --port, "6403", --save, "", --repl-diskless-sync-delay, "0", --cluster-enabled, "yes", --cluster-port, "16403"]
  cluster4:
    <<: *cluster
    command: [redis-server, --bind, 127.0.0.1, --port, "6404", --save, "", --repl-diskless-sync-delay, "0", --cluster-enabled, "yes", --cluster-port, "16404"]
  cluster5:
    <<: *cluster
    command: [redis-server, --bind, 127.0.0.1, --port, "6405", --save, "", --repl-diskless-sync-delay, "0", --cluster-enabled, "yes", --cluster-port, "16405"]
  cluster6:
    <<: *cluster
    command: [redis-server, --bind, 127.0.0.1, --port, "6406", --save, "", --repl-diskless-sync-delay, "0", --cluster-enabled, "yes", --cluster-port, "16406"]
  # It joins the six, and then stays up for "docker compose up --wait" to see its health.
  cluster-setup:
    <<: *cluster
    init: true
    command:
      - sh
      - -c
      - >-
        until redis-cli -p 6401 cluster info | grep -q cluster_state:ok; do
        redis-cli --cluster create 127.0.0.1:6401 127.0.0.1:6402 127.0.0.1:6403 127.0.0.1:6404 127.0.0.1:6405 127.0.0.1:6406
        --cluster-replicas 1 --cluster-yes; sleep 1; done; exec tail -f /dev/null
    healthcheck:
      test:
        - CMD-SHELL
        - >-
          for port in 6401 6402 6403; do redis-cli -p $$port cluster info | grep -q cluster_state:ok &&
          redis-cli -p $$port info replication | grep -q state=online || exit 1; done
      interval: 1s
      retries: 60

  postgres:
    image: postgres:17
    profiles: [postgres]
    command: [postgres, -c, max_connections=1000]
    environment:
      POSTGRES_HOST_AUTH_METHOD: trust
    ports: ["127.0.0.1:6432:5432"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1"]
      interval: 1s
      retries: 60
