package history

// Alias says which account of a team's own wallet stood behind one of the scenario's. The journal,
// the sales and the ledger name the scenario's accounts, and Wallet.Accounts the wallet's.
type Alias struct {
	No       string `json:"no"`
	WalletNo string `json:"walletNo"`
}

// Sighting is what a team's own wallet showed, after the run, under the reference of a debit or a hold that it had been sent.
type Sighting struct {
	Op        string `json:"op"` // OpDebit, OpLegacy or OpHold
	Account   string `json:"account"`
	Reference string `json:"reference"`
	// The rest is empty if it showed nothing.
	ID       string `json:"id,omitempty"`
	Amount   int64  `json:"amount,omitempty"`
	Currency string `json:"currency,omitempty"`
	Status   string `json:"status,omitempty"` // of a hold
}

// FromOutside reports whether the journal was kept in front of a team's own wallet. It then holds
// that wallet's answers, in the order in which they arrived, and they may be untrue.
func (w *Wallet) FromOutside() bool { return len(w.Aliases) > 0 }
