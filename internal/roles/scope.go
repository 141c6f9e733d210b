package roles

import (
	"regexp"
	"strings"
	"sync"
)

// A Scope is segments joined by "/". A final "/**" takes in everything below.
type Scope string

const (
	segment     = `[A-Za-z0-9][A-Za-z0-9._-]*`
	pathPattern = segment + `(/` + segment + `)*`
)

var scopePattern = lazyPattern(`^` + pathPattern + `(/\*\*)?$`)

func lazyPattern(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func (s Scope) valid() bool { return scopePattern().MatchString(string(s)) }

// contains normalises nothing, so "a/../b" cannot climb out: it is malformed.
func (s Scope) contains(inner Scope) bool {
	base, tree := strings.CutSuffix(string(s), "/**")
	within := s == inner || tree && strings.HasPrefix(string(inner)+"/", base+"/")
	return within && s.valid() && inner.valid()
}
