# The store and five lock nodes for lockbench's --redis flag: see docs/live.md.
# They keep no data and have no password, so their ports are open on loopback only.
name: lockbench

x-node: &node
  image: redis:8
  command: ["redis-server", "--save", ""]
  healthcheck:
    test: ["CMD", "redis-cli", "ping"]
    interval: 1s
    retries: 30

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
