summary: A server dies just after the command that takes the lock. The expiry must come with it.
faults:
  - do: crash
    step: acquire
    when: won
    nth: 3
