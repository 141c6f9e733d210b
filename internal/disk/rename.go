package disk

import (
	"context"
	"errors"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// Windows gives these errors while another program has the file open.
const (
	accessDenied     syscall.Errno = 5
	sharingViolation syscall.Errno = 32
)

// Rename is os.Rename. On Windows, where that fails while anyone reads either
// file, it keeps trying for two seconds.
func Rename(from, to string) error {
	if runtime.GOOS != "windows" {
		return os.Rename(from, to)
	}
	return retryWhileOpen(func() error { return os.Rename(from, to) })
}

func retryWhileOpen(rename func() error) error {
	try := func() (struct{}, error) {
		err := rename()
		if err != nil && !errors.Is(err, accessDenied) && !errors.Is(err, sharingViolation) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	_, err := backoff.Retry(context.Background(), try,
		backoff.WithBackOff(backoff.NewConstantBackOff(10*time.Millisecond)),
		backoff.WithMaxElapsedTime(2*time.Second))
	return err
}
