package fault

import "slices"

// These functions build the rows of the table in kinds.go.

// instant is a fault that happens once and has no end.
func instant(kind Kind, target Target, about string) Definition {
	return Definition{Kind: kind, Target: target, About: about, Worlds: AllWorlds}
}

// lasting is a fault that has a start and a length.
func lasting(kind Kind, target Target, about string) Definition {
	return instant(kind, target, about).taking("at", "for")
}

func perRequest(kind Kind, about string) Definition {
	return lasting(kind, WalletRequests, about).taking("share", "operation", "account", "delay", "forever").on(WalletCalls)
}

func onLedger(kind Kind, about string) Definition {
	return lasting(kind, Ledger, about).causing(Hinders)
}

func goingBack(kind Kind, about string) Definition {
	return onLedger(kind, about).needing("for").causing(LosesCommits).unsearched()
}

func onInstance(kind Kind, about string) Definition {
	return lasting(kind, Instance, about).taking("instance", "forever").causing(Hinders)
}

func onDeploy(kind Kind, about string) Definition {
	return instant(kind, Instance, about).taking("at", "instance").causing(Hinders).in(Live).unsearched()
}

func byOperator(kind Kind, about string) Definition {
	return instant(kind, Operator, about).taking("at", "account")
}

func onNeighbour(kind Kind, neighbour, about string) Definition {
	d := lasting(kind, Neighbour, about).taking("forever")
	d.With = neighbour
	return d
}

// taking adds fields that may be left out.
func (d Definition) taking(fields ...string) Definition {
	d.Fields = append(d.Fields, fields...)
	return d
}

// needing adds a field that must be given.
func (d Definition) needing(field string) Definition {
	if !slices.Contains(d.Fields, field) {
		d = d.taking(field)
	}
	d.Needs = append(d.Needs, field)
	return d
}

// on lets the fault strike on one of these calls, in place of at a time.
func (d Definition) on(calls []string) Definition {
	d.Calls = calls
	return d.taking("on")
}

func (d Definition) causing(effects Effect) Definition {
	d.Effects |= effects
	return d
}

func (d Definition) in(worlds ...string) Definition {
	d.Worlds = worlds
	return d
}

func (d Definition) unsearched() Definition {
	d.Unsearched = true
	return d
}
