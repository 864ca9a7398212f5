{#- Stops a drained node before its reboot, each service before those that it needs.
    They stay enabled, so the next boot or "state.apply hakube" starts them again. #}
{%- set node = salt['cluster.node']() %}
{%- set roles = node.roles if node else [] %}
{%- set runs_pods = 'kube-master' in roles or 'kube-minion' in roles %}

{#- The unit's own TimeoutStopSec is the limit that counts. A permit asks the
    master at the last moment, since the stops before it take time. #}
{%- macro stop(service, permit=None) %}
stop {{ service }}:
  service.dead:
    - name: {{ service }}
    - permit: {{ permit|json }}
    - timeout: 15m
    - failhard: true
{%- endmacro %}

{%- if 'lb' in roles %}
{{ stop('hk-keepalived') }}
{%- endif %}

{%- if runs_pods %}
{{ stop('kubelet') }}
{{ stop('kube-proxy') }}
{%- endif %}

{%- if 'kube-master' in roles %}
{{ stop('kube-scheduler') }}
{{ stop('kube-controller-manager') }}
{{ stop('kube-apiserver', permit='kube-apiserver') }}
{%- endif %}

{%- if 'etcd' in roles %}
{{ stop('etcd', permit='etcd') }}
{%- endif %}

{%- if runs_pods %}

# Pods outlive containerd, and a shutdown would wait for them until its timeout.
stop the remaining pods:
  pods.stopped:
    - failhard: true
{{ stop('containerd') }}
{%- endif %}

{%- if 'lb' in roles %}
{{ stop('hk-haproxy') }}
{%- endif %}
