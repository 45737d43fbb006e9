story: A debit that a worker has found is forgotten when its refund must wait.
rule: 3
breaks: steps-keep-rules
edits:
  - file: service/followup/compensate.go
    old: |-
      func (it *item) compensate(ctx context.Context) payment.Change {
    new: |-
      func (it *item) compensate(ctx context.Context) (change payment.Change) {
  - file: service/followup/compensate.go
    old: |-
      it.WalletID = shown.ID
    new: |-
      it.WalletID = shown.ID
      		defer func() {
      			if change.State == payment.ReversalPending {
      				change.WalletID, change.WasCaptured = "", false
      			}
      		}()
