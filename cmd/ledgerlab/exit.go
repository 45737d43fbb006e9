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

// The exit codes.
const (
	exitPass           = 0
	exitViolation      = 1
	exitBadInput       = 2
	exitInconclusive   = 3
	exitHarnessFailure = 4
)

// inputError is an error in the command line or in a file that the user gave.
type inputError struct{ error }

// badInput marks err, if there is one, as an inputError.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

// conclude is what a judging command returns once it has printed its verdict.
func conclude(v verdict.Verdict) error {
	switch v {
	case verdict.Fail:
		return errViolation
	case verdict.Inconclusive:
		return errInconclusive
	default:
		return nil
	}
}

func exitCode(err error) int {
	switch {
	case err == nil:
		return exitPass
	case errors.Is(err, errViolation):
		return exitViolation
	case errors.Is(err, errInconclusive):
		return exitInconclusive
	}
	fmt.Fprintln(os.Stderr, "ledgerlab:", err)
	if errors.As(err, new(inputError)) {
		return exitBadInput
	}
	return exitHarnessFailure
}
