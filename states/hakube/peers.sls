{#- What a node derives from its peers' entries in the cluster map: the hosts block,
    pod routes, haproxy's back ends and the balancer. It restarts nothing, so it must
    not touch the trust bundles: their services would never learn of the change. #}
{%- from 'hakube/context.jinja' import node, pki with context %}
{%- set runs_pods = 'kube-master' in node.roles or 'kube-minion' in node.roles %}
include:
  - hakube.machine
{%- if 'etcd' in node.roles %}
  - etcd.revoked
{%- endif %}
{%- if runs_pods %}
  - haproxy
  - pod-network
{%- endif %}
  - {{ 'lb' if 'lb' in node.roles else 'lb.retired' }}

exclude:
  - id: {{ pki }}/ca.crt
  - id: {{ pki }}/etcd-ca.crt
  - id: /etc/kubernetes/manifests/haproxy.yaml
  - sls: containerd
  - sls: hakube.time
