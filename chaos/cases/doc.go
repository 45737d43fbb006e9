// Package cases tests the service from outside, over sockets, with real
// PostgreSQL and the simulated wallet. Each test is one small, exact history;
// the scenarios cover the large and random ones.
package cases
