{#- The master runs this by itself when machines with roles have enrolled. #}
{%- set expendable = '( G@roles:kube-minion or G@roles:lb ) and not G@roles:kube-master and not G@roles:etcd' %}
{%- set batch = pillar.default_batch|json %}

Check the machines:
  kube.preflight:
    - automatic: true
    - failhard: true

Find who joins:
  kube.mark_joiners:
    - failhard: true

Commit the plan:
  kube.commit_plan:
    - failhard: true

Register the nodes:
  kube.register_nodes:
    - failhard: true

Apply the bindings and CoreDNS:
  kube.apply:
    - manifests: [salt://rbac, salt://coredns]
    - parallel: true

# One that fails here is brought up to date later, and keeps no one out.
Tell the other nodes:
  salt.state:
    - tgt: G@roles:joining-peer
    - sls: hakube.peers
    - batch: {{ batch }}
    - allow_empty: true
    - parallel: true

# Every API server's certificate names every master. Restarts wait for their permits.
Make room for new masters:
  salt.state:
    - tgt: G@roles:joining-control-plane
    - sls: hakube
    - batch: 1
    - allow_empty: true
    - parallel: true

Set up the new nodes:
  salt.state:
    - tgt: G@roles:joining
    - sls: hakube
    - batch: {{ batch }}
    - expendable: {{ expendable }}

Wait for the new nodes:
  kube.await_joiners:
    - require: [Set up the new nodes]

# Its replicas and their places go by the workers.
Deploy Traefik:
  kube.deploy_traefik:
    - require: [Wait for the new nodes]
