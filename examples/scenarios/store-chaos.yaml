summary: Faults on the link to the store, and lock nodes that forget. No plain lock survives it.
stock: 30
work: {median: 50ms, p99: 1s}
faults:
  - {do: lose-reply, step: write, chance: 10%}
  - {do: lose-reply, step: write, chance: 10%, mode: refusing}
  - {do: delay-request, step: write, chance: 10%, for: 0s..2*ttl}
  - {do: lose-request, step: store, chance: 3%}
  - {do: delay-request, step: read, chance: 3%, for: 0s..2*ttl}
  - {do: delay-reply, step: store, chance: 3%, for: 0s..2*ttl}
  - {do: partition, at: 2s, every: 4*ttl, nodes: store, for: 0s..ttl}
  - {do: partition, at: 2s, every: 4*ttl, nodes: store, for: 0s..ttl, mode: refusing}
  - {do: pause, step: before-write, chance: 3%, for: 0s..2*ttl}
  - {do: crash, at: 2s, step: write, when: executed, chance: 3%, restart: 1s}
  # A restart loses the fencing counter, and a failover rolls it back.
  - {do: restart, step: after-read, chance: 5%}
  - {do: failover, step: acquired, chance: 5%, lag: 1s}
