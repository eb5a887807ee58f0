summary: One connection goes dead under a renewal. Every resend picks that connection again, and the lease runs out.
servers: 2
workers: 1
requests: 2
ttl: 10s
timeout: 3s
faults:
  - {do: lose-request, step: renew}
  - {do: slow-work, step: after-read, for: 1.2*ttl}
