{#- Takes a live cluster through reboots, package upgrades and new versions. #}
{%- set nodes = 'G@roles:kube-master or G@roles:kube-minion or G@roles:etcd or G@roles:lb' %}
{%- set control_plane = 'G@roles:kube-master or G@roles:etcd' %}
{%- set update = pillar['update'] %}

Check the pillar and the machines:
  kube.preflight:
    - update: true
    - failhard: true

Check the states:
  salt.function:
    - name: state.check
    - arg: [hakube]
    - tgt: {{ nodes }}
    - failhard: true

Commit the plan:
  kube.commit_plan:
    - failhard: true

# One at a time: hundreds of megabytes delay the syncs of a member that shares the disk.
Stage the control plane's programs:
  salt.state:
    - tgt: {{ control_plane }}
    - sls: hakube.stage
    - batch: 1
    - failhard: true

Stage the workers' programs:
  salt.state:
    - tgt: G@roles:kube-minion and not ( {{ control_plane }} )
    - sls: hakube.stage
    - batch: {{ pillar.default_batch|json }}
    - allow_empty: true
    - failhard: true

Snapshot etcd:
  kube.snapshot:
    - before_upgrade: true
    - failhard: true

# These two restart one service at a time. No pod has to move for that.
Upgrade etcd:
  kube.rolling:
    - tgt: {{ update.target|json }}
    - upgrade: [etcd]
    - sls: [etcd]
    - only_if_needed: true
    - reboot: never
    - drain: false
    - failhard: true

Upgrade the API servers:
  kube.rolling:
    - tgt: {{ update.target|json }}
    - upgrade: [kube-apiserver]
    - sls: [kube-apiserver]
    - only_if_needed: true
    - reboot: never
    - drain: false
    - failhard: true

Roll the nodes:
  kube.rolling:
    - tgt: {{ update.target|json }}
    - upgrade: [all]
    - packages: {{ update.packages|json }}
    - only_if_needed: true
    - reboot: {{ 'always' if update.force else 'needed' }}
