package sandbox

import (
	"fmt"
	"strings"
	"time"

	"github.com/pinbuy/pinbuy/internal/text"
)

// A Profile is a kind of service that the sandbox can play. The zero Profile
// has no limit and no lag.
type Profile struct {
	Name, About string
	Limits      NodeLimits
	BlockTime   time.Duration // 0 is the sandbox's own
	FinalityGap uint64
	RelayPause  time.Duration // of Gecko's submit_transaction, before it first polls
}

// A public cluster's pace, at which a blockhash outlasts a rate limit's pause.
const clusterBlock = 400 * time.Millisecond

// Profiles returns every kind of service that has a name.
func Profiles() []Profile {
	const geckoPause = 1500 * time.Millisecond
	inTenSeconds := func(calls int) Rate {
		return Rate{Calls: calls, Per: 10 * time.Second, RetryAfter: true, Announced: true}
	}
	all, history := inTenSeconds(100), inTenSeconds(10)
	all.Announced = false
	return []Profile{
		{
			Name: "public", About: "100 calls in 10 s: 40 of one method, 10 of getTransaction", BlockTime: clusterBlock, RelayPause: geckoPause,
			Limits: NodeLimits{Calls: all, EachMethod: inTenSeconds(40), Methods: map[string]Rate{
				"getTransaction": history, "getSignaturesForAddress": history, "getTokenAccountsByOwner": history,
			}},
		},
		{
			Name: "free-plan", About: "10 calls and one send a second; 5 accounts in a read", BlockTime: clusterBlock, RelayPause: geckoPause,
			Limits: NodeLimits{Calls: Rate{Calls: 10, Per: time.Second, Code: -32007}, Keys: 5, Methods: map[string]Rate{
				"sendTransaction": {Calls: 1, Per: time.Second, RetryAfter: true},
			}},
		},
		{
			Name: "strict", About: "rejects unknown options; account reads lag, with error -32000", RelayPause: geckoPause,
			Limits: NodeLimits{StrictHistory: true, AccountLag: 2},
		},
		{Name: "no-history", About: "keeps no transactions, so it can give no receipt", RelayPause: geckoPause, Limits: NodeLimits{NoHistory: true}},
		{Name: "slow-finality", About: "finality, and with it Gecko's menus, trail by 13 s", BlockTime: clusterBlock, FinalityGap: 32, RelayPause: geckoPause},
	}
}

// Like returns the profile of that name, in any letter case. "" names the zero Profile.
func Like(name string) (Profile, error) {
	var names []string
	for _, p := range append(Profiles(), Profile{}) {
		if strings.EqualFold(p.Name, strings.TrimSpace(name)) {
			return p, nil
		}
		names = append(names, p.Name)
	}
	return Profile{}, fmt.Errorf("the sandbox cannot be like %s; choose one of %s", text.Quote(name), strings.Join(names[:len(names)-1], ", "))
}
