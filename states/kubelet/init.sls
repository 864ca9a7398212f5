{%- from 'hakube/context.jinja' import cluster, node, pki with context %}
{%- from 'hakube/macros.jinja' import daemon, kubeconfig with context %}
{%- set name_servers = salt['pillar.get']('network:upstream_dns') or [] %}
include:
  - haproxy
  - pod-network

{{ kubeconfig('kubelet', 6443) }}

/etc/hk/resolv.conf:
{%- if name_servers %}
  file.managed:
    - contents:
  {%- for address in ([name_servers] if name_servers is string else name_servers) %}
      - {{ ('nameserver ' ~ address)|json }}
  {%- endfor %}
    - mode: 644
{%- else %}
  file.absent: []
{%- endif %}

{%- set config = {
  'apiVersion': 'kubelet.config.k8s.io/v1beta1',
  'kind': 'KubeletConfiguration',
  'authentication': {'anonymous': {'enabled': False}, 'x509': {'clientCAFile': pki ~ '/ca.crt'}},
  'authorization': {'mode': 'Webhook'},
  'tlsCertFile': pki ~ '/kubelet.crt',
  'tlsPrivateKeyFile': pki ~ '/kubelet.key',
  'cgroupDriver': 'systemd',
  'containerRuntimeEndpoint': 'unix:///run/containerd/containerd.sock',
  'staticPodPath': '/etc/kubernetes/manifests',
  'volumePluginDir': '/var/lib/kubelet/volume-plugins',
  'clusterDNS': [cluster.dns_service_address],
  'clusterDomain': cluster.dns_domain,
  'resolvConf': '/etc/hk/resolv.conf' if name_servers else node.resolv_conf,
} %}

/etc/hk/kubelet.json:
  file.managed:
    - contents: {{ salt['slsutil.merge'](config, salt['pillar.get']('kubernetes:kubelet') or {})|json(indent=2)|json }}
    - mode: 644

{{ daemon('kubelet',
  flags={
    'config': '/etc/hk/kubelet.json',
    'kubeconfig': '/etc/hk/kubelet.kubeconfig',
    'hostname-override': node.name,
    'node-ip': node.address,
    'cloud-provider': 'external' if salt['pillar.get']('cloud_provider') else None,
  },
  watch=['/etc/hk/kubelet.json', '/etc/hk/kubelet.kubeconfig', pki ~ '/kubelet', pki ~ '/ca.crt'],
  require=['/etc/kubernetes/manifests/haproxy.yaml', '/etc/hk/resolv.conf', {'sls': 'hakube.kernel'}],
  after=['containerd.service']) }}
