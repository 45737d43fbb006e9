//go:build !linux

package process

import "syscall"

// Only Linux can signal a child when its parent is killed.
func dieWithParent(*syscall.SysProcAttr, syscall.Signal) {}
