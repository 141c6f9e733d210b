package web

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
)

func TestAJobIsReadInTheUsualSpellings(t *testing.T) {
	running := jobStatus{running: true, address: "/j"}
	for answer, want := range map[string]jobStatus{
		`202 {"pollUrl": " /j "}`:                                            running,
		`202 {"data": {"id": "1", "polling-uri": "/j"}}`:                     running,
		`202 {"_links": {"cancel": {"href": "/c"}, "self": {"href": "/j"}}}`: running,
		`202 {"links": {"status": "/j"}, "result_url": "/r"}`:                running,
		`202 {"result_url": "/j", "webhook_url": "/w"}`:                      running,
		`201 {"status": "starting", "urls": {"cancel": "/c", "get": "/j"}}`:  running,
		`200 {"job": {"state": "IN PROGRESS"}, "poll": "/j"}`:                running,
		`202 {"cancel_url": "/c", "job": "7"}`:                               {running: true},
		`200 {"status": "pending", "url": "/orders/1"}`:                      {running: true},
		`200 {"status": "done", "data": {"status": "pending"}}`:              {},
		`200 {"status": "FAILED"}`:                                           {failed: true},
		`202 {"status": "cancelled"}`:                                        {failed: true},
		`200 [{"status": "failed"}]`:                                         {},
		`400 {"status": "queued", "poll_url": "/j"}`:                         {},
	} {
		status, body, _ := strings.Cut(answer, " ")
		head := Head{Header: http.Header{"Content-Type": {"application/vnd.api+json; charset=utf-8"}}}
		head.Status, _ = strconv.Atoi(status)
		if got := readJob(head, func() []byte { return []byte(body) }); got != want {
			t.Errorf("%s: got %+v, want %+v", answer, got, want)
		}
	}
}
