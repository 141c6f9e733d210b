package policy_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pinbuy/pinbuy/internal/config"
	"github.com/pinbuy/pinbuy/internal/policy"
	"github.com/pinbuy/pinbuy/internal/roles"
)

func TestAnApproverNeedsASolanaKey(t *testing.T) {
	bundle := filepath.Join(t.TempDir(), "roles.json")
	if err := os.WriteFile(bundle, []byte(roles.Starter), 0o600); err != nil {
		t.Fatal(err)
	}
	ethereum := []config.Trimmed{config.Trimmed("eip155:1:0x" + strings.Repeat("11", 20))}
	set := config.Roles{Bundle: config.Trimmed(bundle), Keys: map[string][]config.Trimmed{"requester": ethereum}}
	if _, err := policy.LoadRoles(set); err != nil {
		t.Errorf("an Ethereum requester: %v", err)
	}
	set.Keys["approver"] = ethereum
	if _, err := policy.LoadRoles(set); err == nil || !strings.Contains(err.Error(), "need Solana keys") {
		t.Errorf("an Ethereum approver: %v", err)
	}
}
