{#- Behind "hkmaster node remove". Pillar: target, a minion's id; force, true for a dead machine. #}
{%- set target = pillar.get('target')|json %}
{%- set force = pillar.get('force', False)|json %}

Plan the removal:
  kube.plan_removal:
    - node: {{ target }}
    - force: {{ force }}
    - failhard: true

Take the node out of service:
  kube.withdraw_node:
    - node: {{ target }}
    - force: {{ force }}
    - failhard: true

Change etcd's members:
  kube.change_members:
    - leaving: {{ target }}
    - failhard: true

Clean and forget the node:
  kube.remove_node:
    - node: {{ target }}
    - force: {{ force }}
    - failhard: true

Tell the other nodes:
  kube.reconfigure: []

Update the API servers:
  kube.reconfigure:
    - api_servers: true

Update the nodes' labels and taints:
  kube.register_nodes: []

Update CoreDNS:
  kube.apply:
    - manifests: [salt://coredns]

Update Traefik:
  kube.deploy_traefik: []
