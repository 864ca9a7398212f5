{#- Takes etcd, its credential and its data off a machine that is a member no more. #}
{%- set node = salt['cluster.node']() %}
{%- if node and 'etcd' in node.roles %}
  {{- raise('this minion is an etcd member, whose data is never wiped') }}
{%- endif %}
{%- set record = salt['node.record']('/etc/hk/machine.json') %}
{%- set programs = [] %}
{%- for path in record.programs if path.rsplit('/', 1)[1].startswith('etcd') %}
  {%- do programs.append(path) %}
{%- endfor %}

{#- A machine that never ran our etcd may have one of its own. #}
{%- if programs %}

etcd:
  node.unit_absent:
    - failhard: true

etcd's files:
  file.absent:
    - names: {{ (programs + ['/etc/hk/pki/etcd.key', '/etc/hk/pki/etcd.crt', '/etc/hk/pki/etcd.crl', '/run/hk-etcd-founding.env'])|json }}
    - failhard: true

/var/lib/etcd:
  node.folder_absent:
    - failhard: true

hk-etcd:
  user.absent:
    - failhard: true
{%- endif %}
