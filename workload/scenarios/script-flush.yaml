summary: The lock nodes forget their scripts. A lock must load them again.
faults:
  - do: error-reply
    error: NOSCRIPT
    nth: 5
    nodes: all
