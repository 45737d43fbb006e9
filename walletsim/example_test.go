package walletsim_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"safeledger/walletsim"
)

func Example() {
	wallet, err := walletsim.New(walletsim.Config{
		Accounts:   []walletsim.Account{{No: "A", Currency: "EUR", Balance: 5000}},
		Conditions: walletsim.Conditions{Faults: []walletsim.Fault{{Kind: walletsim.LoseReply, Operation: "debit"}}},
	})
	if err != nil {
		panic(err)
	}
	server := httptest.NewServer(wallet)
	defer server.Close()
	defer wallet.Close()

	// The code under test would be given server.URL, and would make this call.
	client := http.Client{Timeout: 2 * time.Second}
	debit := strings.NewReader(`{"reference":"sale-1","amount":1250,"currency":"EUR"}`)
	if reply, err := client.Post(server.URL+"/v1/accounts/A/debits", "application/json", debit); err != nil {
		fmt.Println("no reply")
	} else {
		fmt.Println(reply.Status, reply.Body.Close())
	}

	books, err := wallet.Books(context.Background(), time.Now())
	fmt.Println(books.Accounts[0].Closing, err)
	// Output:
	// no reply
	// 3750 <nil>
}
