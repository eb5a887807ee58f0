summary: The primary and one server are cut off. Another is elected, and both grant the lock.
topology: sentinel
# The lock is mostly free, so the old primary grants it after the cut.
rate: 40/ttl
stock: 20
faults:
  - do: split-brain
    step: before-acquire
    server: s1
    nth: 2
    nodes: n1
    for: 0.6*ttl
  - do: slow-work
    step: after-read
    server: s1
    follow: true
    for: 0.8*ttl
