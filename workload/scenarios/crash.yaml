summary: A holder's server dies inside the critical section. The lock must expire.
faults:
  - do: crash
    step: after-read
    nth: 3
