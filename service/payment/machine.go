package payment

import (
	"errors"
	"fmt"
	"slices"
)

// State is where a payment stands. UNKNOWN is not one: ambiguity lives only
// inside a request, and is stored as REVERSAL_PENDING.
type State string

// The states.
const (
	Pending            State = "PENDING"
	Debited            State = "DEBITED"
	Held               State = "HELD"
	Capturing          State = "CAPTURING"
	Captured           State = "CAPTURED"
	CaptureFailed      State = "CAPTURE_FAILED"
	Declined           State = "DECLINED"
	StandInApproved    State = "STANDIN_APPROVED"
	StandInUnrecovered State = "STANDIN_UNRECOVERED"
	ReversalPending    State = "REVERSAL_PENDING"
	Reversed           State = "REVERSED"
)

// EventType names what an outbox event announces.
type EventType string

// The event types.
const (
	EventApproved          EventType = "PaymentApproved"
	EventDeclined          EventType = "PaymentDeclined"
	EventCaptured          EventType = "PaymentCaptured"
	EventCaptureFailed     EventType = "PaymentCaptureFailed"
	EventReversalRequested EventType = "PaymentReversalRequested"
	EventReversed          EventType = "PaymentReversed"
	EventRecovered         EventType = "StandInRecovered"
	EventUnrecovered       EventType = "StandInUnrecovered"
	EventCollected         EventType = "PaymentCollected"
	EventDrift             EventType = "ReconciliationDriftDetected"
)

// Edge is a legal change of state, and the event that it publishes.
type Edge struct {
	From, To State
	Event    EventType
}

// Machine is the whole state machine.
var Machine = []Edge{
	{Pending, Debited, EventApproved},
	{Pending, Held, EventApproved},
	{Pending, StandInApproved, EventApproved},
	{Pending, Declined, EventDeclined},
	{Pending, ReversalPending, EventDeclined},

	{Held, Capturing, ""},
	{Held, CaptureFailed, EventCaptureFailed},
	{Capturing, Captured, EventCaptured},
	{Capturing, CaptureFailed, EventCaptureFailed},

	{StandInApproved, Debited, EventRecovered},
	{StandInApproved, StandInUnrecovered, EventUnrecovered},

	// These follow an operator's collection.
	{StandInUnrecovered, Debited, EventRecovered},
	{CaptureFailed, Captured, EventCaptured},
	{CaptureFailed, Debited, EventCollected},

	{Debited, ReversalPending, EventReversalRequested},
	{Held, ReversalPending, EventReversalRequested},
	{Capturing, ReversalPending, EventReversalRequested},
	{Captured, ReversalPending, EventReversalRequested},
	{CaptureFailed, ReversalPending, EventReversalRequested},
	{StandInApproved, ReversalPending, EventReversalRequested},
	{StandInUnrecovered, ReversalPending, EventReversalRequested},
	{ReversalPending, Reversed, EventReversed},

	{Reversed, ReversalPending, EventDrift},
	{StandInUnrecovered, Debited, EventDrift},
	{CaptureFailed, Debited, EventDrift},
	{ReversalPending, ReversalPending, EventDrift},
}

// ErrIllegalChange marks a change that the state machine does not allow. It is always a bug.
var ErrIllegalChange = errors.New("the state machine has no such edge")

// Check is nil if the change follows an edge of the Machine, or keeps its
// state and publishes nothing. No store applies a change that fails it.
func (c *Change) Check() error {
	if c.From == c.State && c.Event == "" || slices.Contains(Machine, Edge{c.From, c.State, c.Event}) {
		return nil
	}
	return fmt.Errorf("%w: %s to %s with the event %q", ErrIllegalChange, c.From, c.State, c.Event)
}

func eventOf(from, to State) EventType {
	for _, edge := range Machine {
		if edge.From == from && edge.To == to {
			return edge.Event
		}
	}
	return ""
}
