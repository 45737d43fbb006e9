package fault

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
	LedgerSilence        Kind = "ledger.silence"
	LedgerReadOnly       Kind = "ledger.read-only"
	LedgerRestart        Kind = "ledger.restart"
	LedgerFailover       Kind = "ledger.failover"
	LedgerRestore        Kind = "ledger.restore"
	LedgerLossyFailover  Kind = "ledger.lossy-failover"
	LedgerClockOffset    Kind = "ledger.clock-offset"
	ServiceKill          Kind = "service.kill"
	ServicePause         Kind = "service.pause"
	ServiceRestart       Kind = "service.restart"
	ServicePartition     Kind = "service.partition"
	ServiceDisconnect    Kind = "service.disconnect"
	ServiceUpgrade       Kind = "service.upgrade"
	ServiceRollback      Kind = "service.rollback"
	TillDoubleSubmit     Kind = "till.double-submit"
	TillEarlyReversal    Kind = "till.early-reversal"
	TillSurge            Kind = "till.surge"
	LegacyBurst          Kind = "legacy.burst"
	SwitchesSet          Kind = "switches.set"
	OperatorReverse      Kind = "operator.reverse"
	OperatorRedrive      Kind = "operator.redrive"
	OperatorClose        Kind = "operator.close"
	OperatorWriteOff     Kind = "operator.write-off"
	OperatorCollect      Kind = "operator.collect"
	OperatorLiftBar      Kind = "operator.lift-bar"
	OperatorParkEvents   Kind = "operator.park-events"
	OperatorRevokeKey    Kind = "operator.revoke-key"
	NeighboursOutage     Kind = "neighbours.outage"
	SinkGone             Kind = "sink.gone"
	FraudError           Kind = "fraud.error"
	NotifyError          Kind = "notify.error"
	FraudLatency         Kind = "fraud.latency"
	NotifyLatency        Kind = "notify.latency"
	SinkOutage           Kind = "sink.outage"
	SinkRefuse           Kind = "sink.refuse"
	SinkLatency          Kind = "sink.latency"
	SinkThrottle         Kind = "sink.throttle"
)

var definitions = []Definition{
	perRequest(WalletLatency, "The wallet takes delay longer over a call.").needing("delay").causing(FailsWalletCalls),
	lasting(WalletOutage, WalletLink, "The wallet refuses connections.").taking("instance", "forever").causing(FailsWalletCalls | CutsOffWallet),
	perRequest(WalletUnavailable, "The wallet answers 503 UNAVAILABLE and does nothing.").causing(FailsWalletCalls),
	perRequest(WalletGatewayError, "A gateway answers a bare 5xx, which says nothing of what the wallet did.").causing(FailsWalletCalls | SpoilsReplies),
	perRequest(WalletLoseRequest, "A request is lost before the wallet acts on it.").causing(FailsWalletCalls | SpoilsReplies),
	perRequest(WalletLoseReply, "The wallet acts, and its reply is lost.").causing(FailsWalletCalls | SpoilsReplies),
	perRequest(WalletGarbledReply, "The wallet acts, and its reply is unreadable.").causing(FailsWalletCalls | SpoilsReplies),
	perRequest(WalletLateLanding, "A request takes effect only after delay, when its caller may have given up.").
		needing("delay").causing(FailsWalletCalls),
	perRequest(WalletInvalidRequest, "The wallet answers 400 INVALID_REQUEST and does nothing."),
	lasting(WalletRateLimit, WalletRequests, "The wallet answers 429 past rate calls a second, with delay, or 1 s, as its Retry-After.").
		taking("operation", "account", "delay", "forever").needing("rate"),
	lasting(WalletBottleneck, WalletRequests, "Calls queue at the wallet, which serves rate of them a second.").
		taking("operation", "account").needing("rate"),
	lasting(WalletForget, WalletRequests, "Lookups show nothing, whatever the wallet holds.").taking("share", "account").unsearched(),
	lasting(WalletShortHolds, WalletRequests, "A new hold lasts only delay, and its expiresAt says so.").taking("share", "account").needing("delay"),
	lasting(WalletBlockAccount, Accounts, "The wallet blocks one account, or a share of them all.").taking("account", "share", "forever").on(AllCalls),
	instant(WalletExpireHolds, Holds, "Every live hold expires at once.").taking("at").on(AllCalls).causing(EndsHolds),

	onLedger(LedgerLatency, "The database is delay slower.").taking("instance", "operation").needing("delay").on(LedgerCalls),
	onLedger(LedgerOutage, "The database cannot be reached.").taking("instance", "operation", "forever").on(LedgerCalls),
	onLedger(LedgerLoseAck, "The database commits, and its acknowledgement is lost.").taking("instance", "share", "operation").on(LedgerCalls),
	onLedger(LedgerSilence, "Calls to the database get no answer, and their connections stay open.").taking("instance", "share"),
	onLedger(LedgerReadOnly, "The database refuses writes."),
	onLedger(LedgerRestart, "The database stops, and starts again."),
	onLedger(LedgerFailover, "The primary is killed and its standby promoted; stall first holds the standby back.").taking("stall").in(Sim, Docker),
	goingBack(LedgerRestore, "A dump is taken. When the fault ends it is restored, and an operator follows the runbook.").in(Live, Docker),
	goingBack(LedgerLossyFailover, "The standby falls behind, and commits do not wait for it. When the fault ends it is promoted, and an operator follows the runbook.").in(Docker),
	instant(LedgerClockOffset, Clock, "The database's clock is delay ahead (or, if negative, behind) for the whole run.").needing("delay"),

	onInstance(ServiceKill, "An instance is killed, and started again when the fault ends.").on(AllCalls),
	onInstance(ServicePause, "An instance is frozen, and carries on where it stood.").on(AllCalls).causing(CutsOffWallet | CutsOffNeighbours | FreezesSender),
	onInstance(ServiceRestart, "An instance is asked to stop, as in a deploy, and started again.").on(AllCalls),
	onInstance(ServicePartition, "An instance is cut off from the network.").causing(FailsWalletCalls | CutsOffWallet | CutsOffNeighbours | HoldsBytesBack),
	instant(ServiceDisconnect, Instance, "An instance's connections to the wallet and the database are closed, idle or not.").
		taking("at", "instance").causing(Hinders | CutsOffWallet),
	onDeploy(ServiceUpgrade, "The ledger is migrated, and an instance, or each in turn, moves from the previous release to the new one."),
	onDeploy(ServiceRollback, "An instance, or each in turn, goes back to the previous release, if that accepts the new schema."),

	lasting(TillDoubleSubmit, Tills, "Tills send a sale twice at once.").taking("share"),
	lasting(TillEarlyReversal, Tills, "Tills reverse a sale before it is decided.").taking("share"),
	lasting(TillSurge, Tills, "Tills add rate sales a second, on one account or over all.").taking("account").needing("rate"),
	lasting(LegacyBurst, Accounts, "Legacy systems add rate debits a second.").needing("rate"),
	instant(SwitchesSet, Switches, "An operator changes switches; they stay so.").taking("at").needing("set"),

	byOperator(OperatorReverse, "The back office reverses the latest payments by their ids."),
	byOperator(OperatorRedrive, "An operator tries to redrive the latest payments; only DEAD work may move."),
	byOperator(OperatorClose, "An operator tries to close the latest payments; only DEAD work may end."),
	byOperator(OperatorWriteOff, "An operator tries to write off the latest payments; only unrecovered stand-ins may be."),
	byOperator(OperatorCollect, "An operator tries to collect the latest payments; only unrecovered stand-ins and failed captures may be."),
	byOperator(OperatorLiftBar, "An operator lets the accounts of the latest payments stand in again, if unpaid stand-ins bar them."),
	instant(OperatorParkEvents, Operator, "An operator parks the events that were refused with one error, and redrives them.").
		taking("at").in(Live, Docker).unsearched(),
	instant(OperatorRevokeKey, Operator, "An operator revokes the first scope's key. Its tills change to a spare, and somebody keeps trying the old one.").taking("at"),

	lasting(NeighboursOutage, NeighbourLink, "The fraud check, the notifier and the sink refuse connections.").
		taking("instance", "forever").causing(CutsOffNeighbours),
	onNeighbour(FraudLatency, "fraud", "The fraud check takes delay longer.").needing("delay").causing(DelaysSales),
	onNeighbour(NotifyLatency, "notify", "The notification takes delay longer.").needing("delay"),
	onNeighbour(FraudError, "fraud", "The fraud check answers with an error, or with no verdict.").taking("share"),
	onNeighbour(NotifyError, "notify", "The notifier answers with an error.").taking("share"),
	onNeighbour(SinkOutage, "sink", "The event sink refuses deliveries."),
	onNeighbour(SinkRefuse, "sink", "The sink answers with an error to the events of a share of the payments.").taking("share"),
	onNeighbour(SinkLatency, "sink", "The sink takes delay longer over the events of a share of the payments.").taking("share").needing("delay"),
	onNeighbour(SinkThrottle, "sink", "The sink answers 429, with delay as its Retry-After.").needing("delay"),
	onNeighbour(SinkGone, "sink", "The sink answers 410, which asks for no more events.").in(Sim),
}
