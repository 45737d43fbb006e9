package main

import (
	"errors"
	"fmt"
	"os"

	"safeledger/invariants/verdict"
)

var (
	errViolation    = errors.New("a check failed")
	errInconclusive = errors.New("inconclusive")
)

// inputError is the user's to fix.
type inputError struct{ error }

// badInput marks err, if there is one, as the user's to fix.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

// conclude is what a judging command returns once it has printed its verdict.
func conclude(v verdict.Verdict) error {
	return map[verdict.Verdict]error{verdict.Fail: errViolation, verdict.Inconclusive: errInconclusive}[v]
}

func exitCode(err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errViolation):
		return 1
	case errors.Is(err, errInconclusive):
		return 3
	}
	fmt.Fprintln(os.Stderr, "ledgerlab:", err)
	if errors.As(err, new(inputError)) {
		return 2
	}
	return 4
}
