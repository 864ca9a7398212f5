{#- Rebuilds etcd from a snapshot, on the members that answer. It needs no quorum. #}
{%- set masters = 'G@roles:kube-master' %}
{%- set nodes = 'G@roles:kube-master or G@roles:kube-minion' %}
{%- set plain_workers = 'G@roles:kube-minion and not G@roles:kube-master and not G@roles:etcd' %}
{%- set batch = pillar.default_batch|json %}

Check the snapshot and the machines:
  kube.plan_restore:
    - snapshot: {{ pillar.get('snapshot', 'latest')|json }}
    - failhard: true

Check the states:
  salt.function:
    - name: state.check
    - arg: [hakube]
    - tgt: {{ nodes }} or G@roles:etcd
    - expendable: {{ plain_workers }}
    - failhard: true

Build the new data:
  kube.restore_members:
    - sls: [etcd.restore.prepare]
    - failhard: true

Stop the control plane:
  salt.state:
    - tgt: {{ masters }}
    - sls: etcd.restore.stop-masters
    - failhard: true

Commit the plan:
  kube.commit_restore:
    - failhard: true

Stop etcd and swap its data:
  kube.restore_members:
    - sls: [etcd.restore.swap]
    - failhard: true

Start etcd:
  salt.state:
    - tgt: G@roles:etcd
    - sls: etcd
    - failhard: true

Record the new cluster:
  kube.adopt_etcd:
    - timeout: 10m
    - failhard: true

Clear up the members:
  salt.state:
    - tgt: G@roles:etcd
    - sls: etcd.restore.finish
    - failhard: true

Stop the kubelets:
  salt.state:
    - tgt: {{ nodes }}
    - sls: etcd.restore.stop-nodes
    - batch: {{ batch }}
    - expendable: {{ plain_workers }}
    - failhard: true

Start the API servers:
  salt.state:
    - tgt: {{ masters }}
    - sls: kube-apiserver
    - failhard: true

Wait for the API servers:
  kube.await_services:
    - services: [kube-apiserver]
    - failhard: true

Sort out the snapshot's Nodes:
  kube.sort_out_nodes: []

Start the kubelets:
  salt.state:
    - tgt: {{ nodes }}
    - sls: [kubelet, kube-proxy]
    - batch: {{ batch }}
    - expendable: {{ plain_workers }}

Wait for the kubelets to report:
  kube.await_kubelets:
    - require: [Sort out the snapshot's Nodes, Start the kubelets]

Bring back the Nodes' marks:
  kube.restore_marks: []

# Nothing is scheduled before the taints are back. One sick kubelet does not keep these down.
Start the controllers:
  salt.state:
    - tgt: {{ masters }}
    - sls: [kube-controller-manager, kube-scheduler, hakube.tools]

{#- A test would try these against an API that may be down. #}
{%- if not opts.test %}

Apply the manifests:
  kube.apply:
    - manifests: {{ (['salt://rbac', 'salt://coredns'] + salt['pillar.get']('addons:manifests', []))|json }}
{%- endif %}

Wait for the nodes' services:
  kube.await_services:
    - services: [kubelet, haproxy, kube-controller-manager, kube-scheduler, kube-proxy]
    - require: [Start the kubelets, Start the controllers]

Wait for Ready nodes:
  kube.await_nodes:
    - require: [Wait for the kubelets to report, Wait for the nodes' services]

# Kubernetes takes six minutes to move pods from a worker that is gone.
Wait for DNS:
  kube.await_dns:
    - timeout: 8m
    - require: [Wait for Ready nodes]

{#- The snapshot has them as they were then, or not at all. #}
{%- if not opts.test %}

Bring Traefik up to date:
  kube.deploy_traefik:
    - require: [Wait for DNS]

Bring dex up to date:
  kube.renew_dex:
    - require: [Wait for DNS]
{%- endif %}
