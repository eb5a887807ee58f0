summary: A holder works past its TTL. The lock must be renewed.
faults:
  - do: slow-work
    step: after-read
    for: pause
  # The next holder is still inside when a stale release lands, but keeps to its TTL.
  - do: slow-work
    step: after-read
    follow: true
    for: 0.8*ttl
