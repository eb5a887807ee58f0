summary: Requests are cancelled while waiting and while holding. The lock must still be freed.
faults:
  - do: cancel
    step: after-read
    nth: 3
  - do: cancel
    step: after-read
    chance: 10%
  - do: cancel
    step: before-acquire
    after: 0s..2*work
    chance: 20%
