package purchases

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/pinbuy/pinbuy/internal/cli/app"
	"github.com/pinbuy/pinbuy/internal/disk"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/text"
)

// showLifecycle prints a request's ARC documents, or saves them in dir.
func (a group) showLifecycle(id, dir string) error {
	settings, err := a.Settings()
	if err != nil {
		return err
	}
	h, err := policy.NewDesk(settings).History(id)
	if err != nil {
		return err
	}
	if !h.Complete {
		a.Out.Notef("A review or the approval is missing: `buyer roles lifecycle` will say which, and `lifecycle-describe` accepts it as it is.")
	}
	if dir == "" {
		a.Out.JSON = true
		return app.Document(a.Out, h)
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty and was left alone; name a new folder with --out", dir)
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	if err := errors.Join(
		saveJSON(dir, "bundle.json", h.Bundle), saveJSON(dir, "task.json", h.Task),
		saveJSON(dir, "action.json", h.Action), saveJSON(dir, "lifecycle.json", h.Lifecycle),
	); err != nil {
		return err
	}
	a.Out.Linef("Wrote four files to %s. In that folder, check them with:", dir)
	a.Out.Linef("  buyer roles lifecycle --bundle bundle.json --task task.json --action action.json --lifecycle lifecycle.json")
	return app.Document(a.Out, h)
}

func saveJSON[T any](dir, name string, document T) error {
	data, err := text.JSON(document)
	if err != nil {
		return err
	}
	return disk.Write(filepath.Join(dir, name), data, 0o600)
}
