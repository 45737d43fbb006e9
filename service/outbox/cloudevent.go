package outbox

import (
	"strconv"
	"time"

	"github.com/go-faster/jx"

	"safeledger/service/ledger"
)

// contentType is that of a CloudEvent in structured mode.
const contentType = "application/cloudevents+json; charset=utf-8"

// cloudEvent renders an event. Every rendering of one event is the same.
func cloudEvent(n *ledger.Notice) (id string, event []byte) {
	paymentID := n.PaymentID.String()
	id = paymentID + "_" + strconv.Itoa(int(n.Seq))
	var e jx.Encoder
	text := func(name, value string) {
		if value != "" {
			e.FieldStart(name)
			e.Str(value)
		}
	}
	number := func(name string, value int64) {
		e.FieldStart(name)
		e.Int64(value)
	}
	e.Obj(func(*jx.Encoder) {
		text("specversion", "1.0")
		text("id", id)
		text("source", "/safeledger")
		text("type", string(n.Type))
		text("subject", paymentID)
		text("time", n.At.UTC().Format(time.RFC3339Nano))
		text("datacontenttype", "application/json")
		e.FieldStart("data")
		e.Obj(func(*jx.Encoder) {
			text("paymentId", paymentID)
			number("seq", int64(n.Seq))
			text("scope", n.Scope)
			text("idempotencyKey", n.Key)
			text("accountNo", n.Account)
			number("amount", n.Amount)
			text("currency", n.Currency)
			text("mode", string(n.Mode))
			text("from", string(n.From))
			text("to", string(n.To))
			text("declineReason", string(n.Reason))
			text("walletId", n.WalletID)
			text("creditId", n.CreditID)
		})
	})
	return id, e.Bytes()
}
