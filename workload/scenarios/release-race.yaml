summary: A server freezes after the first reply of its release. Check and delete must be one step.
# With one worker on each server, the freeze cannot catch a second holder.
servers: 6
workers: 1
faults:
  # The first release would only load its script, so the second is struck.
  - do: pause
    step: release
    command: 1
    when: reply
    nth: 2
    for: pause
  # The next holder is still inside when a stale release lands, but keeps to its TTL.
  - do: slow-work
    step: after-read
    follow: true
    for: 0.8*ttl
