package policy

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/pinbuy/pinbuy/internal/roles"
)

func waitingFor(requester roles.Key, n int, content Content) Case {
	purchase := Purchase{Requester: requester, ContentDigest: content.digest()}
	return Case{Subject: Subject{Purchase: purchase, Expires: time.Now().Add(time.Hour)}, Digest: roles.Digest(fmt.Sprint(n))}
}

func TestContentIsForgottenWhenItsCallExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		home, content := t.TempDir(), Content{Query: "q=1"}
		c := waitingFor("a", 1, content)
		if err := contentsOf(home).keep(c, content); err != nil {
			t.Fatal(err)
		}
		for _, wantKept := range []bool{true, false} {
			time.Sleep(40 * time.Minute)
			ForgetExpired(home)
			if kept, err := contentsOf(home).read(c); err != nil || (kept != nil) != wantKept {
				t.Errorf("kept %v, %v; want %v", kept, err, wantKept)
			}
		}
	})
}

func TestOneRequestersWaitingContentIsBounded(t *testing.T) {
	dir, largest := contentsOf(t.TempDir()), Content{Body: make([]byte, 8<<20)}
	kept := 0
	for ; kept < 4 && dir.checkRoom("greedy", largest) == nil; kept++ {
		if err := dir.keep(waitingFor("greedy", kept, largest), largest); err != nil {
			t.Fatal(err)
		}
	}
	if err := dir.checkRoom("another", largest); kept != 2 || err != nil {
		t.Errorf("kept %d; another requester: %v", kept, err)
	}
}
