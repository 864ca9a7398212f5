{#- Everything that this minion's roles in the cluster call for. #}
{%- set node = salt['cluster.node']() %}
{%- if node and node.roles %}
include:
  {%- if 'etcd' in node.roles %}
  - etcd
  {%- endif %}
  {%- if 'kube-master' in node.roles %}
  - kube-apiserver
  - kube-controller-manager
  - kube-scheduler
  {%- endif %}
  {%- if 'kube-master' in node.roles or 'kube-minion' in node.roles %}
  - kubelet
  - kube-proxy
  {%- endif %}
  - {{ 'lb' if 'lb' in node.roles else 'lb.retired' }}
  - hakube.tools
{%- endif %}
