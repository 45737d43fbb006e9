package walletsim

import (
	"bytes"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"time"

	"safeledger/walletsim/internal/wire"
)

// wireDefects keep the money right, and answer in the wrong form or too slowly.
func wireDefects() []Defect {
	return []Defect{
		garbling("problem-json", "gives refusals as application/problem+json", func(reply *httptest.ResponseRecorder) {
			if reply.Code >= http.StatusBadRequest {
				reply.Header().Set("Content-Type", "application/problem+json")
			}
		}),
		garbling("created-as-200", "answers 200 where the API says 201", func(reply *httptest.ResponseRecorder) {
			if reply.Code == http.StatusCreated {
				reply.Code = http.StatusOK
			}
		}),
		garbling("null-for-empty-list", "writes an empty list as null", replacing(`"items":\[\]`, `"items":null`)),
		garbling("amount-with-decimals", "writes amounts as 1250.0", replacing(`"amount":(\d+)`, `"amount":$1.0`)),
		garbling("expires-at-without-zone", "leaves the zone out of expiresAt", replacing(`Z"}`, `"}`)),
		garbling("duplicate-without-id", "leaves the original's id out of DUPLICATE_REFERENCE", replacing(`(DUPLICATE_REFERENCE"),[^}]*`, `$1`)),
		defect("slow-holds", "TIME", "takes 1.2 seconds over each hold", onRoute(wire.PostHold, func(w *Wallet, c *call) wire.Result {
			w.postpone(c, 1200*time.Millisecond, w.execute)
			return wire.Undecided
		})),
	}
}

func garbling(name, story string, garble func(*httptest.ResponseRecorder)) Defect {
	d := defect(name, "WIRE", story, always((*Wallet).execute))
	d.garble = garble
	return d
}

func replacing(pattern, with string) func(*httptest.ResponseRecorder) {
	expression := regexp.MustCompile(pattern)
	return func(reply *httptest.ResponseRecorder) {
		reply.Body = bytes.NewBuffer(expression.ReplaceAll(reply.Body.Bytes(), []byte(with)))
	}
}

// sendGarbled sends a recorded reply, if there is one, as the wallet's defect rewrites it.
func (w *Wallet) sendGarbled(rw http.ResponseWriter, reply *httptest.ResponseRecorder) {
	if reply.Body.Len() == 0 {
		return
	}
	w.garble(reply)
	maps.Copy(rw.Header(), reply.Header())
	rw.Header().Del("Content-Length")
	rw.WriteHeader(reply.Code)
	_, _ = rw.Write(reply.Body.Bytes()) // A caller that has left needs no reply.
}
