package chaos

import (
	"io"
	"net/http"
	"sync"

	"github.com/go-faster/jx"

	"safeledger/invariants/history"
	"safeledger/scenarios/fault"
)

// neighbours is the fraud service, the notifier and the event sink.
type neighbours struct {
	faults *faults

	mu         sync.Mutex
	deliveries []history.Delivery
}

func (n *neighbours) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var got postedBody
	if body, err := io.ReadAll(io.LimitReader(r.Body, MaxBody)); err != nil || got.read(jx.DecodeBytes(body)) != nil {
		http.Error(w, "unreadable body", http.StatusBadRequest)
		return
	}
	switch r.URL.Path {
	case "/fraud":
		delay, _ := n.faults.applyToRequest(fault.FraudLatency)
		sleep(r.Context(), delay)
		if history.Fraudulent(got.amount) {
			_, _ = io.WriteString(w, `{"allow":false}`)
		} else {
			_, _ = io.WriteString(w, `{"allow":true}`)
		}
	case "/notify":
		delay, _ := n.faults.applyToRequest(fault.NotifyLatency)
		sleep(r.Context(), delay)
	case "/sink":
		if _, down := n.faults.applyToRequest(fault.SinkOutage); down {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		n.mu.Lock()
		defer n.mu.Unlock()
		got.At = n.faults.now()
		n.deliveries = append(n.deliveries, got.Delivery)
	default:
		http.NotFound(w, r)
	}
}

// postedBody is what the neighbours use of a sale or of a CloudEvent.
type postedBody struct {
	history.Delivery
	amount int64
}

func (p *postedBody) read(d *jx.Decoder) error {
	return d.ObjBytes(func(d *jx.Decoder, name []byte) (err error) {
		switch string(name) {
		case "data":
			err = p.read(d)
		case "type":
			p.Type, err = d.Str()
		case "paymentId":
			p.PaymentID, err = d.Str()
		case "seq":
			p.Seq, err = d.Int()
		case "amount":
			p.amount, err = d.Int64()
		default:
			err = d.Skip()
		}
		return err
	})
}
