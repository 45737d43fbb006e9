# Shrunk by the search from the planted bug loser-keeps-its-answer.
name: reversal-beats-decision
about: A reversal commits between a request's wallet call and its decision. The till must hear the stored decline.
seed: 4
duration: 6s
sales:
  - {at: 5s, amount: 1000, reverse: -1ms}
