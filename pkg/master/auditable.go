package master

import (
	"strings"

	"github.com/hakube/hakube/pkg/pki"
	"github.com/hakube/hakube/pkg/wire/hakubev1"
)

// maxSubject bounds what a caller, who may be refused, has written.
const maxSubject = 128

// auditable picks out of a request or a response what the audit trail may have: names, and never arguments or targets.
func auditable(message any) *hakubev1.AuditEntry {
	switch m := message.(type) {
	case *hakubev1.ExecuteRequest:
		return about(m.GetCall().GetFunction(), "")
	case *hakubev1.StartJobRequest:
		return auditable(m.GetJob())
	case *hakubev1.StartJobResponse:
		return &hakubev1.AuditEntry{Job: m.GetJob().GetId()}
	case *hakubev1.WatchJobResponse:
		return &hakubev1.AuditEntry{Job: m.GetJob().GetId()}
	case *hakubev1.KillJobResponse:
		return &hakubev1.AuditEntry{Job: m.GetJob().GetId(), Subject: named(m.GetJob().GetFunction()), Nodes: m.GetStopped()}
	case *hakubev1.StartRunRequest:
		return about(m.GetName(), flagged(m.GetTest(), "--test"))
	case *hakubev1.StartRunResponse:
		return &hakubev1.AuditEntry{Run: m.GetRun().GetId(), Follows: runEntryID(m.GetRun())}
	case *hakubev1.ResumeRunResponse:
		return &hakubev1.AuditEntry{Run: m.GetRun().GetId(), Subject: m.GetRun().GetName(), Follows: runEntryID(m.GetRun())}
	case *hakubev1.CancelRunResponse:
		return &hakubev1.AuditEntry{Run: m.GetRun().GetId(), Subject: m.GetRun().GetName()}
	case *hakubev1.EnrolRequest:
		return on(m.GetId())
	case *hakubev1.AcceptMinionRequest:
		return on(m.GetId())
	case *hakubev1.RejectMinionRequest:
		return on(m.GetId())
	case *hakubev1.DeleteMinionRequest:
		return on(m.GetId())
	case *hakubev1.ReleaseLockRequest:
		return on(m.GetMinion())
	case *hakubev1.ChangeRoleRequest:
		return &hakubev1.AuditEntry{Subject: map[bool]string{false: "add ", true: "remove "}[m.GetRemove()] + named(m.GetRole())}
	case *hakubev1.ChangeRoleResponse:
		entry := new(hakubev1.AuditEntry)
		for _, minion := range m.GetMinions() {
			entry.Nodes = append(entry.Nodes, minion.GetId())
		}
		return entry
	}
	return auditableOnMaster(message)
}

func auditableOnMaster(message any) *hakubev1.AuditEntry {
	switch m := message.(type) {
	case *hakubev1.CreateTokenResponse:
		return about(m.GetRecord().GetId(), "")
	case *hakubev1.RevokeTokenRequest:
		if token, err := pki.ParseToken(m.GetId()); err == nil {
			return about(token.ID, "")
		} else if len(m.GetId()) <= len(pki.NewToken("").ID) { // anything longer may be part of a token
			return about(m.GetId(), "")
		}
	case *hakubev1.AddOperatorRequest:
		return about(m.GetName(), flagged(m.GetReadOnly(), "--read-only"))
	case *hakubev1.RevokeOperatorRequest:
		return about(m.GetName(), "")
	case *hakubev1.IssueCredentialRequest:
		return about(m.GetUser(), "")
	case *hakubev1.AddArtifactRequest:
		return about(m.GetArtifact().GetName(), named(m.GetArtifact().GetVersion()))
	case *hakubev1.RemoveArtifactRequest:
		return about(m.GetArtifact().GetName(), named(m.GetArtifact().GetVersion()))
	case *hakubev1.TakeSnapshotResponse:
		return about(m.GetSnapshot().GetName(), "")
	case *hakubev1.ExportSnapshotResponse:
		return about(m.GetSnapshot().GetName(), "")
	}
	return nil
}

func about(name, more string) *hakubev1.AuditEntry {
	return &hakubev1.AuditEntry{Subject: strings.TrimSpace(named(name) + " " + more)}
}

func on(id string) *hakubev1.AuditEntry {
	if _, err := pki.ParseToken(id); err == nil || pki.CheckID(id) != nil {
		return nil
	}
	return &hakubev1.AuditEntry{Nodes: []string{id}}
}

// named gives nothing for text that is no name, such as a command or a token that was typed in its place.
func named(text string) string {
	foreign := func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-/:@", r)
	}
	if len(text) > maxSubject || strings.ContainsFunc(text, foreign) || strings.HasPrefix(text, "hk1.") {
		return ""
	}
	return text
}

func flagged(set bool, flag string) string {
	if set {
		return flag
	}
	return ""
}
