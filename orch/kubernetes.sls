{#- Builds the cluster, or brings a built one back to what the pillar says.
    A parallel step starts as soon as the steps that it requires have ended. #}
{%- set masters = 'G@roles:kube-master' %}
{%- set nodes = 'G@roles:kube-master or G@roles:kube-minion' %}
{%- set plain_workers = 'G@roles:kube-minion and not G@roles:kube-master and not G@roles:etcd' %}
{%- set expendable = '( G@roles:kube-minion or G@roles:lb ) and not G@roles:kube-master and not G@roles:etcd' %}
{%- set batch = pillar.default_batch|json %}

Check the pillar and the machines:
  kube.preflight:
    - failhard: true

Check the states:
  salt.function:
    - name: state.check
    - arg: [hakube]
    - tgt: {{ nodes }} or G@roles:etcd or G@roles:lb
    - expendable: {{ expendable }}
    - failhard: true

Change etcd's members:
  kube.change_members:
    - failhard: true

Commit the plan:
  kube.commit_plan:
    - failhard: true

# No batch: the founders need one another to form a quorum.
Start etcd:
  salt.state:
    - tgt: G@roles:etcd
    - sls: etcd
    - parallel: true

Prepare the workers:
  salt.state:
    - tgt: {{ plain_workers }}
    - sls: [haproxy, pod-network]
    - batch: {{ batch }}
    - allow_empty: true
    - expendable: {{ plain_workers }}
    - parallel: true

Wait for etcd:
  kube.await_etcd:
    - parallel: true
    - require: [Start etcd]

Close the founding:
  salt.state:
    - tgt: G@roles:etcd
    - sls: etcd.founding
    - parallel: true
    - require: [Wait for etcd]

# No batch: restarts queue for their permits, and those wait for any new server.
Start the API servers:
  salt.state:
    - tgt: {{ masters }}
    - sls: kube-apiserver
    - parallel: true
    - require: [Start etcd]

Prepare the other nodes:
  salt.state:
    - tgt: ( {{ nodes }} ) and not ( {{ plain_workers }} )
    - sls: [haproxy, pod-network]
    - batch: {{ batch }}
    - parallel: true
    - require: [Start the API servers]

Wait for the API servers:
  kube.await_services:
    - services: [kube-apiserver]
    - parallel: true
    - require: [Start the API servers, Wait for etcd]

Start the controllers:
  salt.state:
    - tgt: {{ masters }}
    - sls: [kube-controller-manager, kube-scheduler]
    - batch: {{ batch }}
    - parallel: true
    - require: [Wait for the API servers]

# No batch: each only reloads, and balancers that differ in their address or router id both hold one.
Start the balancers:
  salt.state:
    - tgt: G@roles:lb
    - sls: lb
    - allow_empty: true
    - expendable: {{ expendable }}
    - parallel: true
    - require: [Wait for the API servers]

Register the nodes:
  kube.register_nodes:
    - parallel: true
    - require: [Wait for the API servers]

Apply the bindings and CoreDNS:
  kube.apply:
    - manifests: [salt://rbac, salt://coredns]
    - parallel: true
    - require: [Wait for the API servers]

Start the kubelets:
  salt.state:
    - tgt: {{ nodes }}
    - sls: [kubelet, kube-proxy]
    - batch: {{ batch }}
    - expendable: {{ plain_workers }}
    - parallel: true
    - require: [Prepare the workers, Prepare the other nodes, Register the nodes]

Apply the add-ons:
  kube.apply:
    - manifests: {{ salt['pillar.get']('addons:manifests', [])|json }}
    - parallel: true
    - require: [Apply the bindings and CoreDNS]

Install the emergency tools:
  salt.state:
    - tgt: {{ masters }} or G@roles:etcd
    - sls: hakube.tools
    - batch: {{ batch }}
    - parallel: true
    - require: [Start the kubelets, Start the controllers]

Wait for the nodes' services:
  kube.await_services:
    - services: [kubelet, haproxy, kube-controller-manager, kube-scheduler, kube-proxy]
    - require: [Start the kubelets, Start the controllers]

Wait for Ready nodes:
  kube.await_nodes:
    - require: [Wait for the nodes' services, Apply the add-ons]

Wait for DNS:
  kube.await_dns:
    - require: [Wait for Ready nodes]

Deploy Traefik:
  kube.deploy_traefik:
    - parallel: true
    - require: [Wait for DNS]

Deploy dex:
  kube.deploy_dex:
    - parallel: true
    - require: [Wait for DNS]

Retire former balancers:
  salt.state:
    - tgt: ( {{ nodes }} or G@roles:etcd ) and not G@roles:lb
    - sls: lb.retired
    - batch: {{ batch }}
    - allow_empty: true
    - expendable: {{ plain_workers }}
    - require: [Start the balancers]

Wait for the balancer:
  kube.await_balancer:
    - require: [Retire former balancers, Wait for Ready nodes]

Show the way in:
  kube.show_access:
    - require: [Close the founding, Deploy Traefik, Deploy dex, Wait for the balancer, Install the emergency tools]
