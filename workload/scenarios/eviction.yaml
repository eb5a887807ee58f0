summary: Early in a slow hold, a lock node evicts the key.
# Buyers keep arriving during the hold, so the loss also shows in a lock whose waiters do not poll.
rate: 40/ttl
stock: 20
faults:
  - do: slow-work
    step: after-read
    for: 0.4*ttl
  - do: evict
    step: after-read
    after: 0.1*ttl
    nodes: n1
