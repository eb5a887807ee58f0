summary: A winning acquire executes and its reply is lost. The resend meets its own key.
faults:
  - do: lose-reply
    step: acquire
    when: won
    nth: 3
