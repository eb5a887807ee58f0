summary: During a slow hold, the cluster moves the lock's slot to another primary.
topology: cluster
rate: 40/ttl
stock: 20
faults:
  - do: slow-work
    step: after-read
    for: 0.8*ttl
  # A watchdog renews at a third of the TTL, and meets ASK. At two thirds it meets MOVED.
  - do: move-slot
    step: after-read
    after: 0.1*ttl
    nodes: n1
    for: 0.4*ttl
