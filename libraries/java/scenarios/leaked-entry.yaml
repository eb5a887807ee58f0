summary: An acquire lands after its timeout. The thread's next acquire counts as a re-entry, which its release leaves behind.
servers: 1
workers: 1
requests: 3
ttl: 5s
timeout: 3s
faults:
  - {do: delay-request, step: acquire, command: 1, nth: 2, for: timeout + 500ms}
  # The hold outlasts the TTL for which the late acquire excuses a wait.
  - {do: slow-work, step: after-read, nth: 2, for: 1.2*ttl}
