summary: A holder's server freezes between its read and its write. No lease survives that.
faults:
  - do: pause
    step: after-read
    for: pause
  # The next holder is still inside when a stale release lands, but keeps to its TTL.
  - do: slow-work
    step: after-read
    follow: true
    for: 0.8*ttl
  # A lock that can warn its holder may have done so by the time that the holder wakes.
  # So such a lock is also frozen just after it has been asked.
  - do: pause
    step: after-check
    optional: true
    for: pause
