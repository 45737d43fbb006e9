package payment_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"safeledger/internal/testkit"
	"safeledger/service/ledger/ledgertest"
	"safeledger/service/payment"
	"safeledger/service/switches"
)

var policy = payment.RetryPolicy{Base: time.Second, Max: 5 * time.Minute, MaxAttempts: 12, ReviveAfter: 5 * time.Minute}

func after(mode payment.Mode, steps ...ledgertest.Step) payment.Payment {
	p := ledgertest.Intent("k", mode).Payment
	for _, step := range steps {
		p = step(&p).Payment
	}
	return p
}

func TestBackoffDoublesToItsCeilingAndNeverOverflows(t *testing.T) {
	for attempts, want := range map[int]time.Duration{
		0: time.Second, 1: 2 * time.Second, 8: 256 * time.Second, 9: policy.Max, 34: policy.Max, 64: policy.Max, 1000: policy.Max,
	} {
		testkit.Equal(t, "ceiling", policy.Ceiling(attempts), want)
	}
	testkit.Equal(t, "window", policy.Window(), 1410*time.Second)
}

func TestJitterSpansTheWholeCeiling(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := after(payment.DirectDebit, ledgertest.Abandon, ledgertest.NotFound) // an audit, which retries for ever
		p.Attempts = rapid.Int32Range(0, 2000).Draw(t, "attempts")
		ceiling, failure := policy.Ceiling(int(p.Attempts)+1), payment.Failure{Sent: true}
		if wait := p.Retry(failure, policy, rapid.Uint64().Draw(t, "random")).Due.After; wait < 0 || wait >= ceiling {
			t.Fatalf("waits %s under a ceiling of %s", wait, ceiling)
		}
		testkit.Equal(t, "longest wait", p.Retry(failure, policy, uint64(ceiling-1)).Due.After, ceiling-1)
	})
}

func TestWorkDiesOnItsTwelfthSentAttemptOrARefusal(t *testing.T) {
	p := after(payment.DirectDebit, ledgertest.Approve, ledgertest.Reverse)
	testkit.Equal(t, "after a refusal", ledgertest.Die(&p).Queue, payment.QueueDead)
	for attempt := 1; attempt <= 12; attempt++ {
		p = p.Retry(payment.Failure{Cause: "BREAKER_OPEN"}, policy, 1).Payment
		testkit.Equal(t, "queue before the attempt", p.Queue, payment.QueueWork)
		p = p.Retry(payment.Failure{Cause: "NO_REPLY", Sent: true}, policy, 1).Payment
		testkit.Equal(t, "attempts", int(p.Attempts), attempt)
	}
	testkit.Equal(t, "queue", p.Queue, payment.QueueDead)
	p = p.Revive().Payment
	testkit.Equal(t, "revived, then not sent", p.Retry(payment.Failure{}, policy, 1).Queue, payment.QueueWork)
	again := p.Retry(payment.Failure{Sent: true}, policy, 1)
	testkit.Equal(t, "revived, then failed", [2]any{again.Queue, again.Due.After}, [2]any{payment.QueueDead, policy.ReviveAfter})
}

func TestAbsenceIsFinalOnlyWhenQuietAndIsThenAudited(t *testing.T) {
	claim := payment.Claim{Payment: after(payment.DirectDebit, ledgertest.Abandon)}
	early := claim.NotFound("", ledgertest.Audits)
	testkit.Equal(t, "too early", [2]any{early.State, early.Due}, [2]any{payment.ReversalPending, payment.Due{Since: payment.Quiet}})
	claim.WasQuiet = true
	c := claim.NotFound("", ledgertest.Audits)
	for _, wait := range ledgertest.Audits {
		testkit.Equal(t, "audit", [3]any{c.State, c.Queue, c.Due}, [3]any{payment.Reversed, payment.QueueAudit, payment.Due{Since: payment.LastChange, After: wait}})
		c = c.StillAbsent(ledgertest.Audits)
	}
	testkit.Equal(t, "after the last audit", c.Queue, payment.NoQueue)
}

func TestTheCohortIsCRC32AndOnlyGrows(t *testing.T) {
	in := func(account string, percent int64) bool {
		return payment.InCohort(account, switches.Switches{HoldPercent: percent})
	}
	// The check value of CRC-32 is 3421780262.
	testkit.Equal(t, "at 62%", in("123456789", 62), false)
	testkit.Equal(t, "at 63%", in("123456789", 63), true)
	rapid.Check(t, func(t *rapid.T) {
		account, percent := rapid.String().Draw(t, "account"), rapid.Int64Range(0, 99).Draw(t, "percent")
		if in(account, percent) {
			testkit.Equal(t, "one percent more", in(account, percent+1), true)
		}
		testkit.Equal(t, "at 0%", in(account, 0), false)
		testkit.Equal(t, "at 100%", in(account, 100), true)
	})
}

func TestAHoldIsPlacedOnlyIfItWillBeCapturedInTime(t *testing.T) {
	const backlog, failing = payment.CaptureBacklog, payment.CapturesFailing
	for name, tc := range map[string]struct {
		want payment.Diversion
		bend func(*payment.Captures)
	}{
		"no backlog, and no rate":           {"", func(c *payment.Captures) { c.Waiting, c.PerSecond = 8, 0 }},
		"a backlog, and no rate":            {backlog, func(c *payment.Captures) { c.Waiting, c.PerSecond = 9, 0 }},
		"a quarter of its life":             {"", func(c *payment.Captures) { c.Waiting = 900 }},
		"over a quarter":                    {backlog, func(c *payment.Captures) { c.Waiting = 901 }},
		"room, if calls took their timeout": {"", func(c *payment.Captures) { c.Waiting, c.Added, c.PerSecond = 3000, 599, 1000 }},
		"none, if they did":                 {backlog, func(c *payment.Captures) { c.Waiting, c.Added, c.PerSecond = 3000, 600, 1000 }},
		"an open breaker":                   {failing, func(c *payment.Captures) { c.Refused = true }},
		"its own capture is stuck":          {failing, func(c *payment.Captures) { c.Stuck = []string{"A"} }},
		"nine others' are":                  {"", func(c *payment.Captures) { c.Stuck = make([]string, 9) }},
		"ten others' are":                   {failing, func(c *payment.Captures) { c.Stuck = make([]string, 10) }},
	} {
		c := payment.Captures{PerSecond: 1, Permits: 8, Timeout: 2 * time.Second, HoldLife: time.Hour}
		tc.bend(&c)
		testkit.Equal(t, name, c.Obstacle("A"), tc.want)
	}
}

func TestOnlyTheMachinesEdgesPassTheCheck(t *testing.T) {
	for _, edge := range payment.Machine {
		for _, other := range payment.Machine {
			c := payment.Change{Payment: payment.Payment{State: other.To}, From: edge.From, Event: edge.Event}
			legal := slices.Contains(payment.Machine, payment.Edge{From: c.From, To: c.State, Event: c.Event}) || c.From == c.State && c.Event == ""
			testkit.Equal(t, fmt.Sprint(c.From, " to ", c.State, " ", c.Event), errors.Is(c.Check(), payment.ErrIllegalChange), !legal)
		}
	}
	declined := after(payment.DirectDebit, func(p *payment.Payment) payment.Change { return p.Decline(payment.AccountBlocked) })
	testkit.Equal(t, "capturing a decline", errors.Is(new(declined.Capture()).Check(), payment.ErrIllegalChange), true)
}

func TestStandInNeedsEveryConditionToTheUnit(t *testing.T) {
	const knownFor = 720 * time.Hour
	now := time.Unix(1e9, 0)
	for _, tc := range []struct {
		miss payment.Limit
		bend func(*payment.Standing)
	}{
		{"", func(*payment.Standing) {}},
		{payment.SwitchedOff, func(s *payment.Standing) { s.Switches.StandIn = false }},
		{payment.OtherCurrency, func(s *payment.Standing) { s.Switches.Currency = "USD" }},
		{payment.OverFloor, func(s *payment.Standing) { s.Switches.Floor-- }},
		{payment.UnknownAccount, func(s *payment.Standing) { s.ApprovedAt = s.ApprovedAt.Add(-1) }},
		{payment.UnknownAccount, func(s *payment.Standing) { s.ApprovedAt = time.Time{} }},
		{payment.RefusedAccount, func(s *payment.Standing) { s.RefusedAt = s.ApprovedAt }},
		{"", func(s *payment.Standing) { s.RefusedAt = s.ApprovedAt.Add(-1) }},
		{payment.UnpaidDebt, func(s *payment.Standing) { s.InDebt = true }},
		{payment.AccountCap, func(s *payment.Standing) { s.AccountAmount++ }},
		{payment.AccountCount, func(s *payment.Standing) { s.AccountCount++ }},
		{payment.GlobalCap, func(s *payment.Standing) { s.GlobalAmount++ }},
	} {
		s := payment.Standing{
			Switches: switches.Switches{StandIn: true, Currency: "EUR", Floor: 2500, AccountCap: 5000, AccountCount: 2, GlobalCap: 9000},
			Now:      now, ApprovedAt: now.Add(-knownFor), AccountAmount: 2500, AccountCount: 1, GlobalAmount: 6500,
		}
		tc.bend(&s)
		p := after(payment.HoldCapture)
		c := p.StandIn(s, knownFor)
		want := [4]any{tc.miss, payment.Declined, payment.WalletUnavailable, payment.HoldCapture}
		if tc.miss == "" {
			want = [4]any{tc.miss, payment.StandInApproved, payment.Reason(""), payment.StandIn}
		}
		testkit.Equal(t, "decision", [4]any{c.Limit, c.State, c.Reason, c.Mode}, want)
	}
}

func TestOperatorsCloseOnlyDeadWork(t *testing.T) {
	capturing := after(payment.HoldCapture, ledgertest.Approve)
	capturing.State = payment.Capturing
	for _, tc := range []struct {
		open  payment.Payment
		state payment.State
		queue payment.Queue
	}{
		{after(payment.DirectDebit, ledgertest.Approve, ledgertest.Reverse), payment.ReversalPending, payment.NoQueue},
		{capturing, payment.CaptureFailed, payment.NoQueue},
		{after(payment.DirectDebit, ledgertest.StandIn), payment.StandInUnrecovered, payment.QueueAudit},
	} {
		_, closeErr := tc.open.Close()
		_, redriveErr := tc.open.Redrive()
		_, writeOffErr := tc.open.WriteOff()
		if closeErr == nil || redriveErr == nil || writeOffErr == nil {
			t.Errorf("live work in %s: close %v, redrive %v, write-off %v", tc.open.State, closeErr, redriveErr, writeOffErr)
		}
		dead := ledgertest.Die(&tc.open).Payment
		c, err := dead.Close()
		testkit.Must(t, err)
		testkit.Equal(t, "closed", [3]any{c.State, c.Queue, c.ExposureDelta}, [3]any{tc.state, tc.queue, int32(0)})
		c, err = dead.Redrive()
		testkit.Must(t, err)
		testkit.Equal(t, "redriven", [3]any{c.State, c.Queue, c.Attempts}, [3]any{dead.State, payment.QueueWork, int32(0)})
	}
}

func TestIDsAreVersion7AndSortByTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := time.Unix(0, rapid.Int64Range(0, 4e18).Draw(t, "at"))
		first := payment.NewID(at, func() uint64 { return math.MaxUint64 })
		next := payment.NewID(at.Add(time.Microsecond), func() uint64 { return 0 })
		testkit.Equal(t, "form", first.Version().String()+first.Variant().String(), "VERSION_7RFC4122")
		testkit.Equal(t, "sorted", first.String() < next.String(), true)
	})
}
