summary: A minority of the lock nodes is down for longer than buyers will wait. The rest must serve them.
faults:
  - do: partition
    at: 0s
    server: all
    nodes: minority
    mode: refusing
    for: 3*ttl + 2*timeout
