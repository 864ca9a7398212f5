{#- It needs no other state, so that the master can apply it alone to let a learner in. #}
{%- from 'hakube/context.jinja' import cluster, node with context %}
{%- set get = salt['pillar.get'] %}

{%- if get('machine:firewall:enabled') %}
  {%- if 'lb' not in node.roles %}

# A keepalived that heard no others would take the address, and serve nothing.
include:
  - lb.retired
  {%- endif %}

  {%- set open = {'machine:firewall:allow': get('machine:firewall:allow') or []} %}

  {%- if 'kube-master' in node.roles or 'kube-minion' in node.roles %}
    {%- set range = (get('kubernetes:extra_args:kube-apiserver:service-node-port-range') or '30000-32767')|string %}
    {%- if '+' in range %}
      {%- set range = range.split('+')[0] ~ '-' ~ range.split('+')|map('int')|sum %}
    {%- endif %}
    {%- do open.update({
      'kubelet': ['10250/tcp from nodes', '10250/tcp from pods'],
      'NodePorts': [range ~ '/tcp', range ~ '/udp', range ~ '/sctp'],
      'VXLAN': ['8472/udp from nodes'] if cluster.network_plugin == 'vxlan' else [],
    }) %}
  {%- endif %}

  {#- A master that is being removed has lost its role, and serves until it is cleaned. #}
  {%- if 'kube-master' in node.roles or salt['file.file_exists']('/etc/systemd/system/kube-apiserver.service') %}
    {%- do open.update({'haproxy': ['6443/tcp'], 'kube-apiserver': ['6444/tcp from nodes', '6444/tcp from pods']}) %}
  {%- endif %}

  {%- if 'etcd' in node.roles %}
    {%- do open.update({'etcd': ['2379/tcp from members', '2379/tcp from masters', '2380/tcp from members']}) %}
  {%- endif %}

  {%- if 'lb' in node.roles %}
    {%- set ports = [get('api:lb:port')] + (get('ingress:ports') or {})|list
      + ([get('api:lb:stats:port')] if get('api:lb:stats:enabled') else [])
      + ([get('dex:node_port')] if get('dex:enabled') else []) %}
    {%- do open.update({'balancer': [], 'VRRP': ['vrrp from balancers']}) %}
    {%- for port in ports %}{% do open.balancer.append(port ~ '/tcp') %}{% endfor %}
  {%- endif %}

  {%- if not salt['cmd.which']('nft') %}

the firewall's package:
  pkg.installed:
    - name: nftables
    - install_recommends: false
    - require_in:
      - /etc/hk/firewall.nft
  {%- endif %}

/etc/hk/firewall.nft:
  firewall.configured:
    - open: {{ open|json }}

/etc/systemd/system/hk-firewall.service:
  file.managed:
    - source: salt://hakube/firewall/hk-firewall.service
    - mode: 644
    - require:
      - /etc/hk/firewall.nft

hk-firewall:
  service.running:
    - enable: true
    - require:
      - /etc/systemd/system/hk-firewall.service

{%- else %}
  {%- include 'hakube/firewall/absent.jinja' %}
{%- endif %}
