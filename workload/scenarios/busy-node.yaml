summary: A lock node answers BUSY for a while, from a release on. The lock must still come free.
faults:
  - do: error-reply
    error: BUSY
    step: release
    nth: 3
    nodes: n1
    for: 0.2*ttl
