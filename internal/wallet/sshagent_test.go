package wallet

import "testing"

func TestOnWindowsOnlyANamedPipeIsAnAgent(t *testing.T) {
	for socket, want := range map[string]string{
		"":                           `\\.\pipe\openssh-ssh-agent`,
		`\\.\PIPE\pageant.1`:         `\\.\PIPE\pageant.1`,
		"//./pipe/openssh-ssh-agent": `\\.\pipe\openssh-ssh-agent`,
		"/tmp/ssh-abc/agent.7":       "",
		`C:\Temp\ssh-abc\agent.7`:    "",
		`\\.\pipe\..\C:\agent.7`:     "",
	} {
		if got, refusal := agentPipe(socket); got != want || (refusal != nil) != (want == "") {
			t.Errorf("%s: %q, %v", socket, got, refusal)
		}
	}
}
