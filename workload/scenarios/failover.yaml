summary: Early in a slow hold, a lock node fails over to a replica that lacks the key.
# Buyers keep arriving during the hold, so the loss also shows in a lock whose waiters do not poll.
rate: 40/ttl
stock: 20
faults:
  - do: slow-work
    step: after-read
    for: 0.4*ttl
  - do: failover
    step: after-read
    after: 0.1*ttl
    nodes: n1
    lag: 0.2*ttl
