summary: PostgreSQL commits a sale and its reply is lost. The buyer cannot be told either way.
store: postgres
faults:
  - do: lose-reply
    step: write
    when: won
    nth: 3
    mode: refusing
