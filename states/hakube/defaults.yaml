# These lie beneath every minion's pillar. docs/pillar.md explains each key.
kubernetes:
  version: 1.34.3
  extra_args:
    etcd: {}
    kube-apiserver: {}
    kube-controller-manager: {}
    kube-scheduler: {}
    kubelet: {}
    kube-proxy: {}
  kubelet: {}
  labels: {}
  taints: []
  audit_policy: null

etcd:
  version: 3.6.17
  masters: null
  token: null
  log_level: info
  snapshots:
    interval: 6h
    keep: 28

api:
  server:
    external_fqdn: null
    extra_sans: []
  lb:
    address: null
    second_address: null
    port: 8443
    unicast: false
    router_id: null
    stats:
      enabled: false
      port: 8404
      user: admin
      password: null

ingress:
  ports: {}

network:
  plugin: vxlan
  pod_cidr: 10.244.0.0/16
  service_cidr: 10.96.0.0/16
  node_cidr: null
  dns_domain: cluster.local
  mtu: null
  upstream_dns: []

proxy:
  url: null
  no_proxy: []
  ca: null

containerd:
  version: 2.1.4
  runc_version: 1.3.3
  cni_version: 1.8.0
  restrict_oom_score_adj: false

images:
  pause: registry.k8s.io/pause:3.10.1
  haproxy: docker.io/library/haproxy:3.2.7-alpine
  coredns: registry.k8s.io/coredns/coredns:v1.12.1
  dex: ghcr.io/dexidp/dex:v2.45.1
  traefik: docker.io/library/traefik:v3.7.1
  preload: []

artifacts:
  dir: null
  mirror: null

addons:
  manifests: []
  traefik: false

dex:
  enabled: false
  node_port: 32000
  issuer: null
  admin_group: null
  ldap: []
  oidc: []
  users: []
  clients: []

registries: []

machine:
  time:
    sync: false
    servers: []
  container_disk:
    device: null
    filesystem: ext4
  firewall:
    enabled: false
    allow: [22/tcp]

paths:
  bin_dir: null

reboot:
  group: default
  max_holders: 1
  auto: false
  timeout: 20m
  window:
    days: []
    hours: null
    timezone: UTC

update:
  force: false
  packages: false
  target: '*'
  timeout: 10m
  hooks:
    pre_reboot: []
    post_reboot: []
  drain:
    timeout: 10m
    bare_pods: refuse
    empty_dir: refuse
    force: false

cluster:
  auto_join: true
  drift_interval: 1h

reactor: []

certificates:
  lifetime: 8760h

backup:
  dir: null
  recipients: []
  interval: 24h
  keep: 7

nats:
  urls: []
  route_port: 6222

internal_infra_domain: hakube.internal
default_batch: 100
cloud_provider: null
