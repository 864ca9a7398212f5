{#- What every machine of the cluster has, whatever its roles. #}
{%- from 'hakube/context.jinja' import cluster, node, pki with context %}
include:
  - hakube.rebooters
  - hakube.firewall
  - hakube.time

# Preflight takes a machine that has a cluster's files, but not this one, for
# another tool's. So nothing may come before it.
/etc/hk/cluster-uid:
  file.managed:
    - contents: {{ cluster.uid|json }}
    - mode: 644
    - makedirs: true
    - order: first
    - failhard: true

# hakube.clean goes by this, and so needs no map.
/etc/hk/machine.json:
  node.recorded:
    - failhard: true

/etc/hosts:
  file.blockreplace:
    - marker_start: '# BEGIN hakube'
    - marker_end: '# END hakube'
    - source: salt://hakube/hosts.jinja
    - template: jinja
    - append_if_not_found: true
    - backup: false

{%- if 'kube-master' in node.roles or 'kube-minion' in node.roles %}

{{ pki }}/ca.crt:
  cert.trust:
    - profile: kubelet
{%- endif %}

{%- if 'etcd' in node.roles or 'kube-master' in node.roles %}

{{ pki }}/etcd-ca.crt:
  cert.trust:
    - profile: {{ 'etcd' if 'etcd' in node.roles else 'apiserver-etcd-client' }}
{%- endif %}
