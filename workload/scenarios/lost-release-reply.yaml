summary: A release executes, its reply is lost, and the client resends it into the next hold.
# The resend must come while the next holder is inside.
timeout: 0.5*ttl
faults:
  # The first release would only load its script, so the second is struck.
  - do: lose-reply
    step: release
    command: 1
    nth: 2
  # The next holder is still inside when a stale release lands, but keeps to its TTL.
  - do: slow-work
    step: after-read
    follow: true
    for: 0.8*ttl
