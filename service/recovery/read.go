// Package recovery rebuilds payments that a ledger has lost from the events that its sink received.
package recovery

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"safeledger/service/ledger"
	"safeledger/service/payment"
)

// maxEvent is the most bytes that one event may take up in a file. Ours take under 2 KiB.
const maxEvent = 1 << 20

// ErrForeign is yielded for a CloudEvent of another source. Reading goes on after it.
var ErrForeign = errors.New("the event is not SafeLedger's")

// Read yields the CloudEvents of a file: JSON objects one after another, as in JSON Lines,
// or arrays of them. Its errors name the event's place in the file, and hold no key or account.
func Read(file io.Reader) iter.Seq2[ledger.Notice, error] {
	return func(yield func(ledger.Notice, error) bool) {
		text := &io.LimitedReader{R: bufio.NewReaderSize(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), 64<<10)}
		decoder := json.NewDecoder(text)
		for number, inArray := 1, false; ; {
			text.N = maxEvent
			var n ledger.Notice
			var err error
			if !decoder.More() || !inArray && nextByte(decoder) == '[' {
				var bracket json.Token
				if bracket, err = decoder.Token(); err == nil {
					inArray = bracket == json.Delim('[')
					continue
				} else if errors.Is(err, io.EOF) && !inArray && text.N > 0 {
					return
				}
			} else {
				var e cloudEvent
				if err = decoder.Decode(&e); err == nil || e.isForeign() && isTypeError(err) {
					n, err = e.notice()
				}
			}
			if err != nil && !errors.Is(err, ErrForeign) {
				yield(n, fmt.Errorf("event number %d %s", number, explain(err, text.N == 0)))
				return
			}
			if number++; !yield(n, err) {
				return
			}
		}
	}
}

// nextByte is the first byte of the decoder's next value, once More has been called.
func nextByte(decoder *json.Decoder) byte {
	var first [1]byte
	for buffered := decoder.Buffered(); ; {
		if n, _ := buffered.Read(first[:]); n == 0 || first[0] > ' ' {
			return first[0]
		}
	}
}

func isTypeError(err error) bool {
	_, is := errors.AsType[*json.UnmarshalTypeError](err)
	return is
}

func explain(err error, overLimit bool) string {
	const wanted = "the file must hold the sink's CloudEvents, one to a line or as a JSON array"
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
		return "has a value of the wrong type in " + mistyped.Field
	} else if ok {
		return "is no JSON object; " + wanted
	}
	_, isSyntax := errors.AsType[*json.SyntaxError](err)
	switch {
	case overLimit:
		return "is over 1 MiB; " + wanted
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return "is cut short by the end of the file; export the events again, or remove the last line if the sink was stopped while writing it"
	case isSyntax:
		return fmt.Sprintf("is not JSON (%v); %s", err, wanted)
	}
	return err.Error()
}

type cloudEvent struct {
	SpecVersion, Source, Type, Time string
	Data                            struct {
		PaymentID, Scope, IdempotencyKey, AccountNo, Currency string
		Seq                                                   int32
		Amount                                                int64
		Mode                                                  payment.Mode
		From, To                                              payment.State
		DeclineReason                                         payment.Reason
		WalletID, CreditID                                    string
	}
}

func (e *cloudEvent) isForeign() bool {
	return e.SpecVersion != "" && e.Source != "" && e.Source != "/safeledger"
}

// These are the till API's limits. The account goes into the path of a wallet call.
var (
	name         = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)
	currencyCode = regexp.MustCompile(`^[A-Z]{3}$`)
)

const (
	maxAmount = 999_999_999_999
	maxText   = 255
	maxSeq    = 1_000_000
)

func plainText(text string) bool {
	return len(text) <= maxText && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' })
}

func (e *cloudEvent) notice() (ledger.Notice, error) {
	if e.isForeign() {
		return ledger.Notice{}, ErrForeign
	}
	d := &e.Data
	id, idErr := uuid.Parse(d.PaymentID)
	at, timeErr := time.Parse(time.RFC3339Nano, e.Time)
	declined := d.To == payment.Declined || d.From == payment.Pending && d.To == payment.ReversalPending
	for _, field := range []struct {
		name string
		good bool
	}{
		{"source", e.Source != ""},
		{"time", timeErr == nil},
		{"data.paymentId", idErr == nil && id != uuid.Nil},
		{"data.seq", d.Seq >= 1 && d.Seq <= maxSeq},
		{"data.scope", name.MatchString(d.Scope)},
		{"data.idempotencyKey", d.IdempotencyKey != "" && plainText(d.IdempotencyKey)},
		{"data.accountNo", name.MatchString(d.AccountNo)},
		{"data.amount", d.Amount >= 1 && d.Amount <= maxAmount},
		{"data.currency", currencyCode.MatchString(d.Currency)},
		{"data.mode", d.Mode == payment.DirectDebit || d.Mode == payment.HoldCapture || d.Mode == payment.StandIn},
		{"type, data.from and data.to", e.Type != "" && slices.Contains(payment.Machine, payment.Edge{From: d.From, To: d.To, Event: payment.EventType(e.Type)})},
		{"data.declineReason", d.DeclineReason == "" && !declined || slices.Contains(payment.Reasons, d.DeclineReason)},
		{"data.walletId", plainText(d.WalletID)},
		{"data.creditId", plainText(d.CreditID)},
	} {
		if !field.good {
			return ledger.Notice{}, fmt.Errorf("has no valid %s; each event must be whole, as the sink received it", field.name)
		}
	}
	return ledger.Notice{
		Event: ledger.Event{PaymentID: id, Seq: d.Seq, At: at, Type: payment.EventType(e.Type), From: d.From, To: d.To},
		Sale:  payment.Sale{Account: d.AccountNo, Amount: d.Amount, Currency: d.Currency},
		Scope: d.Scope, Key: d.IdempotencyKey, Mode: d.Mode, Reason: d.DeclineReason,
		Movements: ledger.Movements{WalletID: d.WalletID, CreditID: d.CreditID},
	}, nil
}
