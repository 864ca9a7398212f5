{#- For a machine that a restore went on without: stops for good what the map no longer gives it. #}
{%- from 'hakube/context.jinja' import node with context %}
{%- from 'etcd/restore/stop.jinja' import control_plane, node_services, stop with context %}

{%- if 'kube-master' not in node.roles %}
{{ stop(control_plane, enable=False) }}
{%- endif %}

{%- if 'etcd' not in node.roles %}
{{ stop(['etcd'], enable=False) }}

retire the old data:
  restore.retired:
    - name: /var/lib/etcd
{%- endif %}

{%- if 'kube-master' not in node.roles and 'kube-minion' not in node.roles %}
{{ stop(node_services, enable=False) }}

# Its Node was deleted, so these run elsewhere now; and it is to join like a new machine, with no haproxy.
stop the remaining pods:
  pods.stopped: []
{%- endif %}
