{%- from 'hakube/context.jinja' import cluster, pki with context %}
{%- from 'kube-apiserver/controller.jinja' import controller with context %}

{#- It is given no signing key: only the master signs certificates.
    Its default of 20 requests a second slows the making of each controller's account. #}
{{ controller('kube-controller-manager',
  flags={
    'cluster-name': 'hakube',
    'cloud-provider': 'external' if salt['pillar.get']('cloud_provider') else None,
    'root-ca-file': pki ~ '/ca.crt',
    'service-account-private-key-file': pki ~ '/service-account.key',
    'use-service-account-credentials': True,
    'kube-api-qps': 100,
    'kube-api-burst': 200,
    'allocate-node-cidrs': cluster.network_plugin == 'none',
    'cluster-cidr': cluster.pod_cidr,
    'service-cluster-ip-range': cluster.service_cidr,
    'flex-volume-plugin-dir': '/var/lib/kubelet/volume-plugins',
  },
  watch=[pki ~ '/service-account.key']) }}
