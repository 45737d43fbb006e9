story: The global cap is compared before the sale is added.
rule: 9
breaks: standin-limits
edits:
  - file: service/payment/standin.go
    old: 's.GlobalAmount+sale.Amount > limits.GlobalCap'
    new: 's.GlobalAmount > limits.GlobalCap'
