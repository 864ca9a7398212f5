{{- $token := "abcdef.0123456789abcdef"}}
{{- $key := "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"}}
{{- if eq .Name "m1"}}
apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
bootstrapTokens: [{token: {{$token}} }]
certificateKey: {{$key}}
nodeRegistration: {imagePullPolicy: Never}
timeouts: {controlPlaneComponentHealthCheck: 1m}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: v{{.Kubernetes}}
controlPlaneEndpoint: 10.77.0.10:6443
imageRepository: lab.test
encryptionAlgorithm: ECDSA-P256
etcd: {local: {imageTag: "{{.Etcd}}"}}
dns: {imageTag: "{{.CoreDNS}}"}
---
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
oomScoreAdj: 0
imageGCHighThresholdPercent: 100
evictionHard: {nodefs.available: 0%, nodefs.inodesFree: 0%, imagefs.available: 0%, imagefs.inodesFree: 0%}
failSwapOn: false
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
mode: nftables
oomScoreAdj: 0
conntrack: {maxPerCore: 0}
{{- else}}
apiVersion: kubeadm.k8s.io/v1beta4
kind: JoinConfiguration
discovery:
  bootstrapToken: {apiServerEndpoint: "10.77.0.10:6443", token: {{$token}}, unsafeSkipCAVerification: true}
nodeRegistration: {imagePullPolicy: Never}
timeouts: {controlPlaneComponentHealthCheck: 1m}
{{- if eq (slice .Name 0 1) "m"}}
controlPlane: {certificateKey: {{$key}} }
{{- end}}
{{- end}}
