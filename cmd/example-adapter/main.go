// Command example-adapter serves v1 of the wallet API in front of a ledger that has another wire
// format. It is an example to copy: docs/adapter.md describes the ledger and the rules.
package main

import (
	"flag"
	"log"
	"net/http"
	"time"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8090", "Address of the wallet API. It has no authentication.")
	ledgerURL := flag.String("ledger-url", "", "Base URL of the ledger.")
	flag.Parse()
	if *ledgerURL == "" {
		log.Fatal("give the ledger's address with -ledger-url")
	}
	server := &http.Server{Addr: *listen, Handler: newAdapter(*ledgerURL), ReadTimeout: 10 * time.Second}
	log.Fatal(server.ListenAndServe())
}
