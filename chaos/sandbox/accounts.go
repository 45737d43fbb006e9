package sandbox

import (
	"net/http"

	"safeledger/walletsim"
)

// Account is an account number, and what paying from it in euros gives.
type Account struct {
	No string
	// Outcome is APPROVED or a decline reason.
	Outcome string
	Note    string

	wallet walletsim.Account // without a currency: unknown to the wallet
	fault  string            // that strikes the first debit of each payment
	fraud  int               // the fraud check's answer: 403 to refuse, another status to fail
}

const standInAccount = "stand-in"

var funded = walletsim.Account{Currency: "EUR", Balance: 100_000_000_000}

// Accounts lists the sandbox's accounts.
func Accounts() []Account {
	return []Account{
		{No: "approved", Outcome: "APPROVED", wallet: funded},
		{No: "lost-reply", Outcome: "APPROVED", Note: "slowly: the wallet's reply is lost", wallet: funded, fault: walletsim.LoseReply},
		{No: standInAccount, Outcome: "APPROVED", Note: "with standIn, up to an amount of 5000", wallet: funded, fault: walletsim.Unavailable},
		{No: "empty", Outcome: "INSUFFICIENT_FUNDS", wallet: walletsim.Account{Currency: "EUR"}},
		{No: "blocked", Outcome: "ACCOUNT_BLOCKED", wallet: walletsim.Account{Currency: "EUR", Blocked: true}},
		{No: "unknown", Outcome: "ACCOUNT_NOT_FOUND"},
		{No: "dollars", Outcome: "CURRENCY_MISMATCH", Note: "approved in USD", wallet: walletsim.Account{Currency: "USD", Balance: funded.Balance}},
		{No: "fraud", Outcome: "FRAUD_REJECTED", wallet: funded, fraud: http.StatusForbidden},
		{No: "fraud-down", Outcome: "FRAUD_UNAVAILABLE", Note: "retryable", wallet: funded, fraud: http.StatusServiceUnavailable},
		{No: "wallet-down", Outcome: "WALLET_UNAVAILABLE", Note: "retryable", wallet: funded, fault: walletsim.Unavailable},
		{No: "timeout", Outcome: "WALLET_TIMEOUT", Note: "retryable", wallet: funded, fault: walletsim.LoseRequest},
	}
}
