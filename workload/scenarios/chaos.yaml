summary: A seeded mix of every fault but error replies, sparing the link to the store.
stock: 50
work: {median: 50ms, p99: 1s}
faults:
  - {do: slow-work, step: after-read, chance: 3%, for: 0s..pause}
  - {do: cancel, step: before-acquire, chance: 5%, after: 0s..1s}
  - {do: pause, step: after-read, chance: 3%, for: 0s..pause}
  # The rest could stop all sales, so they begin once a few buyers have been served.
  - {do: pause, at: 2s, every: 4*ttl, for: 0s..pause}
  - {do: crash, at: 2s, every: 6*ttl, restart: 0s..ttl}
  - {do: lose-request, at: 2s, chance: 1%}
  - {do: lose-reply, at: 2s, chance: 1%}
  - {do: lose-reply, at: 2s, chance: 1%, mode: refusing}
  - {do: delay-request, at: 2s, chance: 1%, for: 0s..pause}
  - {do: delay-reply, at: 2s, chance: 1%, for: 0s..pause}
  - {do: latency, at: 2s, every: 4*ttl, for: 0s..ttl, delay: 0s..100ms, jitter: 50ms}
  - {do: partition, at: 2s, every: 6*ttl, for: 0s..pause}
  - {do: partition, at: 2s, every: 6*ttl, for: 0s..pause, mode: refusing}
  - {do: restart, at: 2s, every: 4*ttl, nodes: random}
  - {do: failover, at: 2s, every: 4*ttl, nodes: random, lag: 2s}
  - {do: clock-jump, at: 2s, every: 4*ttl, nodes: random, by: 0s..2*ttl}
  - {do: evict, at: 2s, every: 4*ttl, nodes: random}
