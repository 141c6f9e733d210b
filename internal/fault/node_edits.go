package fault

import (
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/pinbuy/pinbuy/internal/text"
)

// The faults in this file let the node answer, then change what it said.

// Edit changes the part of a result that a path such as "value.0.err" names; ""
// is the whole result. An answer that has no T there, such as an error, passes
// unchanged.
func Edit[T any](path string, edit func(T) T) NodeFault {
	steps := strings.FieldsFunc("result."+path, func(r rune) bool { return r == '.' })
	return nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := askNode(next, r)
		writeReply(w, reply.status, editAt(reply.Bytes(), steps, edit))
	})
}

// Set replaces the part of a result that path names with a value, given as JSON.
func Set(path, value string) NodeFault {
	return Edit(path, func(json.RawMessage) json.RawMessage { return json.RawMessage(value) })
}

// NullStatus turns every status into null, as from a node that has not seen the
// transactions or has lost them.
func NullStatus() NodeFault {
	return Edit("value", func(entries []json.RawMessage) []json.RawMessage { return make([]json.RawMessage, len(entries)) })
}

// StaleAccounts answers the reads that match with each account as it was when
// first read, dated at the oldest of those reads. It must see the earlier reads
// too, so it takes its Match itself and does not go inside On.
func StaleAccounts(match Match) NodeFault {
	type accounts struct {
		Context struct {
			Slot uint64 `json:"slot"`
		} `json:"context"`
		Value []json.RawMessage `json:"value"`
	}
	type firstRead struct {
		slot    uint64
		account json.RawMessage
	}
	var first sync.Map // address to firstRead
	return On(Method("getMultipleAccounts"), nodeFault(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		call := callOf(r)
		keys, stale := firstParam[[]string](call), match(call)
		Edit("", func(a accounts) accounts {
			now := a.Context.Slot
			for i := range min(len(keys), len(a.Value)) {
				known, _ := first.LoadOrStore(keys[i], firstRead{now, a.Value[i]})
				if old := known.(firstRead); stale {
					a.Context.Slot, a.Value[i] = min(a.Context.Slot, old.slot), old.account
				}
			}
			return a
		})(next).ServeHTTP(w, r)
	}))
}

// editAt decodes only what lies along the path, so no number passes through a float.
func editAt[T any](doc json.RawMessage, path []string, edit func(T) T) json.RawMessage {
	if len(path) == 0 {
		var part T
		if text.Unmarshal(doc, &part) != nil {
			return doc
		}
		return rawJSON(edit(part))
	}
	var object map[string]json.RawMessage
	if json.Unmarshal(doc, &object) == nil && object[path[0]] != nil {
		object[path[0]] = editAt(object[path[0]], path[1:], edit)
		return rawJSON(object)
	}
	var array []json.RawMessage
	if i, err := strconv.ParseUint(path[0], 10, 16); err == nil && json.Unmarshal(doc, &array) == nil && int(i) < len(array) {
		array[i] = editAt(array[i], path[1:], edit)
		return rawJSON(array)
	}
	return doc
}

// rawJSON panics on a value that JSON cannot hold: a fault written wrongly must
// not pass for one that the buyer withstood.
func rawJSON[T any](v T) json.RawMessage {
	data, err := json.Marshal(v)
	if err != nil {
		panic("fault: " + err.Error())
	}
	return data
}
