summary: Three workers, the last three items and one slow holder. Small enough for a slide.
workers: 1
stock: 3
faults:
  - do: slow-work
    step: after-read
    for: pause
  # The next holder is still inside when a stale release lands, but keeps to its TTL.
  - do: slow-work
    step: after-read
    follow: true
    for: 0.8*ttl
