summary: The primary and one server are cut off. Another is elected, and both grant the lock.
topology: sentinel
# Buyers come far apart, so the lock is free at the cut, and the old primary grants it afterwards.
rate: 10/ttl
requests: 10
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
