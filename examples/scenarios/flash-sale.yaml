# Every kind of field in one file: lockbench run --scenario examples/scenarios/flash-sale.yaml
summary: A flash sale on one hot item, with slow requests and a long garbage collection.
servers: 4
workers: 8
keys: 20
hot: 60%
stock: 100
requests: 300
rate: 20/s
work: {median: 15ms, p99: 400ms}
ttl: 3s
wait: 2s
faults:
  - do: pause
    at: 1s
    step: after-read
    key: sku-1
    for: ttl + 1s
  - do: latency
    every: 5s
    for: 1s
    delay: 20ms
    jitter: 10ms
