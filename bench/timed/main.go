//go:build linux

// Command timed runs a command, and prints its nanoseconds, its peak resident
// bytes and then its output. Linux starts a child's peak at its parent's size,
// so the much larger harness cannot measure this itself.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"syscall"
	"time"
)

func main() {
	cmd := exec.Command(os.Args[1], os.Args[2:]...)
	start := time.Now()
	out, err := cmd.CombinedOutput()
	took := time.Since(start)
	if _, exited := errors.AsType[*exec.ExitError](err); err != nil && !exited {
		log.Fatal(err)
	}
	fmt.Printf("%d %d\n%s", took, cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss<<10, out)
}
