package scenarios

import "slices"

// Kind names a fault's intent. Each world carries it out its own way.
type Kind string

// The fault kinds.
const (
	WalletLatency        Kind = "wallet.latency"
	WalletOutage         Kind = "wallet.outage"
	WalletUnavailable    Kind = "wallet.unavailable"
	WalletGatewayError   Kind = "wallet.gateway-error"
	WalletLoseRequest    Kind = "wallet.lose-request"
	WalletLoseReply      Kind = "wallet.lose-reply"
	WalletGarbledReply   Kind = "wallet.garbled-reply"
	WalletLateLanding    Kind = "wallet.late-landing"
	WalletInvalidRequest Kind = "wallet.invalid-request"
	WalletRateLimit      Kind = "wallet.rate-limit"
	WalletBottleneck     Kind = "wallet.bottleneck"
	WalletForget         Kind = "wallet.forget"
	WalletShortHolds     Kind = "wallet.short-holds"
	WalletBlockAccount   Kind = "wallet.block-account"
	WalletExpireHolds    Kind = "wallet.expire-holds"
	LedgerLatency        Kind = "ledger.latency"
	LedgerOutage         Kind = "ledger.outage"
	LedgerLoseAck        Kind = "ledger.lose-ack"
	LedgerReadOnly       Kind = "ledger.read-only"
	LedgerRestart        Kind = "ledger.restart"
	LedgerFailover       Kind = "ledger.failover"
	LedgerClockOffset    Kind = "ledger.clock-offset"
	ServiceKill          Kind = "service.kill"
	ServicePause         Kind = "service.pause"
	ServiceRestart       Kind = "service.restart"
	ServicePartition     Kind = "service.partition"
	TillDoubleSubmit     Kind = "till.double-submit"
	TillEarlyReversal    Kind = "till.early-reversal"
	TillSurge            Kind = "till.surge"
	LegacyBurst          Kind = "legacy.burst"
	SwitchesSet          Kind = "switches.set"
	FraudLatency         Kind = "fraud.latency"
	NotifyLatency        Kind = "notify.latency"
	SinkOutage           Kind = "sink.outage"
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

// KindInfo is one row of the table behind validation, `ledgerlab list` and the docs.
type KindInfo struct {
	Kind   Kind
	About  string
	Worlds []string
	Fields []string // all that it takes besides `fault`
	Needs  []string // those of Fields that must be given
	Calls  []string // what its `on` may name
	With   string   // the neighbour that it acts on, if any
	// Unsearched is set for a fault under which no service can always keep the money right, so the search leaves it out.
	Unsearched bool
}

// Kinds describes every fault kind.
func Kinds() []KindInfo { return slices.Clone(kinds) }

func (k Kind) info() (KindInfo, bool) {
	for _, info := range kinds {
		if info.Kind == k {
			return info, true
		}
	}
	return KindInfo{}, false
}

var (
	everywhere = []string{Sim, Live, Docker}
	neighbours = []string{"fraud", "notify", "sink"}
	anyCall    = slices.Concat(WalletCalls, LedgerCalls)
)

var kinds = []KindInfo{
	perRequest(WalletLatency, "The wallet takes delay longer over a call.").needing("delay"),
	lasting(WalletOutage, "The wallet refuses connections."),
	perRequest(WalletUnavailable, "The wallet answers 503 UNAVAILABLE and does nothing."),
	perRequest(WalletGatewayError, "A gateway answers a bare 5xx, which says nothing of what the wallet did."),
	perRequest(WalletLoseRequest, "A request is lost before the wallet acts on it."),
	perRequest(WalletLoseReply, "The wallet acts, and its reply is lost."),
	perRequest(WalletGarbledReply, "The wallet acts, and its reply is unreadable."),
	perRequest(WalletLateLanding, "A request takes effect only after delay, when its caller may have given up.").needing("delay"),
	perRequest(WalletInvalidRequest, "The wallet answers 400 INVALID_REQUEST and does nothing."),
	lasting(WalletRateLimit, "The wallet answers 429 past rate calls a second, with delay, or 1 s, as its Retry-After.", "operation", "account", "delay").needing("rate"),
	lasting(WalletBottleneck, "Calls queue at the wallet, which serves rate of them a second.", "operation", "account").needing("rate"),
	lasting(WalletForget, "Lookups show nothing, whatever the wallet holds.", "share", "account").unsearched(),
	lasting(WalletShortHolds, "A new hold lasts only delay, and its expiresAt says so.", "share", "account").needing("delay"),
	lasting(WalletBlockAccount, "The wallet blocks one account, or a share of them all.", "account", "share").on(anyCall),
	instant(WalletExpireHolds, "Every live hold expires at once.", "at").on(anyCall),
	lasting(LedgerLatency, "The database is delay slower.", "instance").needing("delay").on(LedgerCalls),
	lasting(LedgerOutage, "The database cannot be reached.", "instance").on(LedgerCalls),
	lasting(LedgerLoseAck, "The database commits, and its acknowledgement is lost.", "instance", "share").on(LedgerCalls),
	lasting(LedgerReadOnly, "The database refuses writes."),
	lasting(LedgerRestart, "The database stops, and starts again."),
	lasting(LedgerFailover, "The primary is killed and its standby promoted; stall first holds the standby back.", "stall").in(Sim, Docker),
	instant(LedgerClockOffset, "The database's clock is delay ahead (or, if negative, behind) for the whole run.").needing("delay"),
	lasting(ServiceKill, "An instance is killed, and started again when the fault ends.", "instance").on(anyCall),
	lasting(ServicePause, "An instance is frozen, and carries on where it stood.", "instance").on(anyCall),
	lasting(ServiceRestart, "An instance is asked to stop, as in a deploy, and started again.", "instance").on(anyCall),
	lasting(ServicePartition, "An instance is cut off from the network.", "instance"),
	lasting(TillDoubleSubmit, "Tills send a sale twice at once.", "share"),
	lasting(TillEarlyReversal, "Tills reverse a sale before it is decided.", "share"),
	lasting(TillSurge, "Tills add rate sales a second, on one account or over all.", "account").needing("rate"),
	lasting(LegacyBurst, "Legacy systems add rate debits a second.").needing("rate"),
	instant(SwitchesSet, "An operator changes switches; they stay so.", "at").needing("set"),
	lasting(FraudLatency, "The fraud check takes delay longer.").needing("delay").with("fraud"),
	lasting(NotifyLatency, "The notification takes delay longer.").needing("delay").with("notify"),
	lasting(SinkOutage, "The event sink refuses deliveries.").with("sink"),
}

func instant(kind Kind, about string, fields ...string) KindInfo {
	return KindInfo{Kind: kind, About: about, Worlds: everywhere, Fields: fields}
}

func lasting(kind Kind, about string, fields ...string) KindInfo {
	return instant(kind, about, append([]string{"at", "for"}, fields...)...)
}

func perRequest(kind Kind, about string) KindInfo {
	return lasting(kind, about, "share", "operation", "account", "delay").on(WalletCalls)
}

func (k KindInfo) needing(field string) KindInfo {
	if !slices.Contains(k.Fields, field) {
		k.Fields = append(k.Fields, field)
	}
	k.Needs = append(k.Needs, field)
	return k
}

func (k KindInfo) on(calls []string) KindInfo {
	k.Fields, k.Calls = append(k.Fields, "on"), calls
	return k
}

func (k KindInfo) in(worlds ...string) KindInfo {
	k.Worlds = worlds
	return k
}

func (k KindInfo) unsearched() KindInfo {
	k.Unsearched = true
	return k
}

func (k KindInfo) with(neighbour string) KindInfo {
	k.With = neighbour
	return k
}
