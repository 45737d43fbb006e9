package scenarios

// Kind names a fault's intent. Each world carries it out its own way.
type Kind string

// The fault kinds.
const (
	WalletLatency      Kind = "wallet.latency"
	WalletOutage       Kind = "wallet.outage"
	WalletUnavailable  Kind = "wallet.unavailable"
	WalletGatewayError Kind = "wallet.gateway-error"
	WalletLoseRequest  Kind = "wallet.lose-request"
	WalletLoseReply    Kind = "wallet.lose-reply"
	WalletGarbledReply Kind = "wallet.garbled-reply"
	WalletLateLanding  Kind = "wallet.late-landing"
	WalletBlockAccount Kind = "wallet.block-account"
	WalletExpireHolds  Kind = "wallet.expire-holds"
	LedgerLatency      Kind = "ledger.latency"
	LedgerOutage       Kind = "ledger.outage"
	LedgerLoseAck      Kind = "ledger.lose-ack"
	LedgerReadOnly     Kind = "ledger.read-only"
	LedgerRestart      Kind = "ledger.restart"
	LedgerFailover     Kind = "ledger.failover"
	LedgerClockOffset  Kind = "ledger.clock-offset"
	ServiceKill        Kind = "service.kill"
	ServicePause       Kind = "service.pause"
	ServiceRestart     Kind = "service.restart"
	ServicePartition   Kind = "service.partition"
	TillDoubleSubmit   Kind = "till.double-submit"
	TillEarlyReversal  Kind = "till.early-reversal"
	TillSurge          Kind = "till.surge"
	LegacyBurst        Kind = "legacy.burst"
	SwitchesSet        Kind = "switches.set"
	FraudLatency       Kind = "fraud.latency"
	NotifyLatency      Kind = "notify.latency"
	SinkOutage         Kind = "sink.outage"
)

// The worlds.
const (
	Sim    = "sim"
	Live   = "live"
	Docker = "docker"
)

// The calls that a Trigger can name. Only the simulated world has triggers.
var (
	WalletCalls = []string{"debit", "lookup", "credit", "hold", "capture", "release"}
	LedgerCalls = []string{"begin", "load", "commit", "claim"}
)
