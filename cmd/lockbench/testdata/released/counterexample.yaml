version: 1
name: counterexample
summary: What a search found against setnx, on seed 1.
servers: 1
workers: 1
requests: 2
stock: 3
keys: 1
ttl: 600ms
pause: 15s
work: 180ms
wait: forever
retry: 60ms
timeout: 5s
latency: 400µs
bound: 6.2s
faults:
  - do: lose-reply
    step: acquire
    when: won
    nth: 2
    optional: true
    mode: refusing
