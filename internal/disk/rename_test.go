package disk

import (
	"errors"
	"io/fs"
	"os"
	"testing"
	"testing/synctest"
	"time"
)

func TestARenameOutlastsAReaderOnWindows(t *testing.T) {
	for name, c := range map[string]struct {
		cause         error
		lasts, waited time.Duration
		fails         bool
	}{
		"a passing reader":  {accessDenied, time.Second, time.Second, false},
		"a passing scanner": {sharingViolation, time.Second, time.Second, false},
		"a lasting denial":  {accessDenied, time.Hour, 2 * time.Second, true},
		"another error":     {fs.ErrNotExist, time.Hour, 0, true},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			err := retryWhileOpen(func() error {
				if time.Since(start) >= c.lasts {
					return nil
				}
				return &os.LinkError{Op: "rename", Err: c.cause}
			})
			if errors.Is(err, c.cause) != c.fails || time.Since(start).Round(100*time.Millisecond) != c.waited {
				t.Errorf("%s: %v after %s", name, err, time.Since(start))
			}
		})
	}
}
