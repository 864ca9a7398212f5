package master

import (
	"google.golang.org/grpc/health/grpc_health_v1"

	api "github.com/hakube/hakube/pkg/wire/hakubev1"
)

// access says who may make each call, and what the audit trail keeps of it. A call
// that is not here is refused to all. withhold.go trims what a read-only operator gets.
var access = map[string]rule{
	grpc_health_v1.Health_Check_FullMethodName: forAnyone("health"),
	grpc_health_v1.Health_List_FullMethodName:  looks("health"),
	grpc_health_v1.Health_Watch_FullMethodName: looks("health"),

	api.EnrolmentService_Enrol_FullMethodName:    forAnyone("enrol"),
	api.MinionService_Session_FullMethodName:     forMinions,
	api.MinionService_Fetch_FullMethodName:       forMinions,
	api.MinionService_Tunnel_FullMethodName:      forMinions,
	api.MinionService_MapChanges_FullMethodName:  forMinions,
	api.MinionService_Context_FullMethodName:     forMinions,
	api.MinionService_Mine_FullMethodName:        forMinions,
	api.MinionService_Certificate_FullMethodName: forMinions,
	api.MinionService_Secret_FullMethodName:      forMinions,
	api.MinionService_Permit_FullMethodName:      forMinions,
	api.MinionService_Reboot_FullMethodName:      forMinions,
	api.MinionService_Superseded_FullMethodName:  forMinions,

	api.FleetService_Status_FullMethodName:       looks("status"),
	api.FleetService_Events_FullMethodName:       looks("events"),
	api.FleetService_ListTokens_FullMethodName:   looks("token list"),
	api.FleetService_CreateToken_FullMethodName:  acts("token create"),
	api.FleetService_RevokeToken_FullMethodName:  acts("token revoke"),
	api.FleetService_ListMinions_FullMethodName:  looks("minion list"),
	api.FleetService_GetMinion_FullMethodName:    looks("minion show"),
	api.FleetService_AcceptMinion_FullMethodName: acts("minion accept"),
	api.FleetService_RejectMinion_FullMethodName: acts("minion reject"),
	api.FleetService_DeleteMinion_FullMethodName: acts("minion delete"),
	api.FleetService_ChangeRole_FullMethodName:   acts("role"),

	api.DeploymentService_OfferMinion_FullMethodName: acts("offer hkminion"),
	api.DeploymentService_ReadMinion_FullMethodName:  reads("read hkminion"),
	api.BusService_IssueBusServer_FullMethodName:     acts("nats issue"),

	api.SearchService_SearchMinions_FullMethodName:   looks("minion search"),
	api.InventoryService_GetInventory_FullMethodName: looks("inventory show"),
	api.InventoryService_SetInventory_FullMethodName: acts("inventory import"),

	api.FleetService_Execute_FullMethodName: startsJob("run"),
	api.JobService_StartJob_FullMethodName:  startsJob("run"),
	api.JobService_ListJobs_FullMethodName:  looks("job list"),
	api.JobService_WatchJob_FullMethodName:  reads("job show"),
	api.JobService_KillJob_FullMethodName:   acts("job kill"),

	api.RunService_ListRuns_FullMethodName:  looks("orch list"),
	api.RunService_WatchRun_FullMethodName:  looks("orch show"),
	api.RunService_StartRun_FullMethodName:  acts("orch run"),
	api.RunService_ResumeRun_FullMethodName: acts("orch resume"),
	api.RunService_CancelRun_FullMethodName: acts("orch cancel"),

	api.ClusterService_ClusterStatus_FullMethodName:        looks("status"), // but see ruleOf
	api.ClusterService_IssueCredential_FullMethodName:      acts("kubeconfig"),
	api.LoginService_DescribeLogin_FullMethodName:          looks("kubeconfig --oidc"),
	api.ProxyService_Proxy_FullMethodName:                  reads("proxy"),
	api.CertificateService_ListCertificates_FullMethodName: looks("cert list"),
	api.LockService_ListLocks_FullMethodName:               looks("lock list"),
	api.LockService_ReleaseLock_FullMethodName:             acts("lock release"),
	api.SecretService_Recipient_FullMethodName:             looks("secret recipient"),

	api.ClusterService_ListArtifacts_FullMethodName:  looks("artifact list"),
	api.ClusterService_FetchArtifacts_FullMethodName: acts("artifact fetch"),
	api.ClusterService_AddArtifact_FullMethodName:    acts("artifact add"),
	api.ClusterService_RemoveArtifact_FullMethodName: acts("artifact remove"),
	api.AirGapService_ExportArtifacts_FullMethodName: acts("artifact export"),
	api.AirGapService_ImportArtifacts_FullMethodName: acts("artifact import"),

	api.SnapshotService_ListSnapshots_FullMethodName:  looks("snapshot list"),
	api.SnapshotService_VerifySnapshot_FullMethodName: reads("snapshot verify"),
	api.SnapshotService_TakeSnapshot_FullMethodName:   acts("snapshot take"),
	api.SnapshotService_ExportSnapshot_FullMethodName: acts("snapshot export"),
	api.BackupService_BackupStatus_FullMethodName:     looks("status"),
	api.BackupService_Backup_FullMethodName:           acts("backup"),
	api.BackupService_RecordBackup_FullMethodName:     acts("backup record"),

	api.AccessService_ListOperators_FullMethodName:  looks("operator list"),
	api.AccessService_AddOperator_FullMethodName:    acts("operator add"),
	api.AccessService_RevokeOperator_FullMethodName: acts("operator revoke"),
	api.AccessService_Audit_FullMethodName:          looks("audit"),
	api.SupportService_GatherSupport_FullMethodName: reads("support-bundle"),
}

type rule struct {
	kind ruleKind
	// action is the command that makes the call, as refusals and the audit trail name it.
	action string
}

type ruleKind int

const (
	unlisted ruleKind = iota
	anyone
	minions
	looking
	reading
	acting
	startingJob
)

var forMinions = rule{minions, "a minion's call"}

// forAnyone needs no certificate.
func forAnyone(action string) rule { return rule{anyone, action} }

// looks changes nothing and shows no secret. It is open to read-only operators, and is not audited.
func looks(action string) rule { return rule{looking, action} }

// reads changes nothing, but is for full operators. Its entry costs no sync.
func reads(action string) rule { return rule{reading, action} }

// acts changes something, or gives out a secret. Its entry is durable before the handler runs.
func acts(action string) rule { return rule{acting, action} }

// startsJob is reads or acts, by the function. Its handler calls auditJob once it knows the minions.
func startsJob(action string) rule { return rule{startingJob, action} }

// ruleOf takes nil for the request of a stream.
func ruleOf(method string, request any) rule {
	if status, ok := request.(*api.ClusterStatusRequest); ok && status.GetCheckDrift() {
		return reads("status --drift") // which runs the states, and their guards, in test mode
	}
	return access[method]
}
