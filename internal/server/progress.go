package server

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/pinbuy/pinbuy/buyer"
)

// heartbeat keeps a client that times out on silence waiting for a slow chain.
const heartbeat = 5 * time.Second

type progressKey struct{}

// reportProgress sends a tool's progress to a client that asked for it, until
// stop. A client that does not read misses some, and never holds a payment up.
func reportProgress(ctx context.Context, request *mcp.CallToolRequest) (_ context.Context, stop func()) {
	token := request.Params.GetProgressToken()
	if token == nil {
		return ctx, func() {}
	}
	queue := make(chan string, 32)
	var sender sync.WaitGroup
	sender.Go(func() {
		for sent := 1.0; ; sent++ {
			message := "still working"
			select {
			case message = <-queue:
			case <-time.After(heartbeat):
			}
			if message == "" {
				return
			}
			// It fails only when the client has gone.
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: sent, Message: message})
		}
	})
	report := func(message string) {
		if message == "" {
			return
		}
		select {
		case queue <- message:
		default:
		}
	}
	progress := buyer.Progress{
		OnNote: func(note buyer.Note) { report(ForCallers(callOf(ctx).withhold(note.String()))) },
		OnStep: func(step buyer.Step) {
			report(string(step.Name) + map[bool]string{true: ": ok", false: ": no"}[step.OK])
		},
	}
	return context.WithValue(ctx, progressKey{}, progress), func() { queue <- ""; sender.Wait() }
}

func progressOf(ctx context.Context) buyer.Progress {
	progress, _ := ctx.Value(progressKey{}).(buyer.Progress)
	return progress
}
