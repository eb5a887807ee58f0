summary: A slow holder is cut off from the lock nodes. A watchdog cannot renew.
faults:
  - do: partition
    step: after-read
    nodes: all
    for: pause
  - do: slow-work
    step: after-read
    for: pause
