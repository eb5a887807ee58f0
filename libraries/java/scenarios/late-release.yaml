summary: A release lands during the same thread's next hold, and frees it.
# The workers arrive in turn, 2.5 s apart. The third takes the connection on which
# the release is stuck, so the first gets the lock again on another.
servers: 1
workers: 3
requests: 6
rate: 0.4
wait: 0
ttl: 2s
timeout: 3s
faults:
  # The first two commands of the first release only load its script.
  - {do: delay-request, step: release, command: 3, for: 9s}
  - {do: slow-work, step: after-read, worker: s1.w1, nth: 2, for: 7s}
