{#- Returns a machine to its state before the cluster. It stops at the first failure,
    and the marker goes last, so it can be run again until all is gone. #}
{%- from 'hakube/clean/context.jinja' import marked, record with context %}
{%- set policy = '/usr/sbin/policy-rc.d' %}
{%- if marked %}
include:
  - hakube.clean.kubernetes
  - etcd.retired
  - hakube.clean.lb
  - hakube.clean.machine
  {%- if record.pods %}
  - hakube.clean.pods
  {%- endif %}

hakube's programs and settings:
  file.absent:
    - names:
      - /etc/apt/apt.conf.d/zzz-hakube
      - /etc/needrestart/conf.d/zzz-hakube.conf
  {%- if salt['file.file_exists'](policy) and '# Installed by hakube.' in salt['file.read'](policy) %}
      - {{ policy }}
  {%- endif %}
  {%- for path in record.programs %}
      - {{ path|json }}
      - {{ '{}/.{}.staged'.format(*path.rsplit('/', 1))|json }}
  {%- endfor %}
    - failhard: true

/etc/hosts:
  file.replace:
    - pattern: '^# BEGIN hakube\n(.*\n)*?# END hakube$\n?'
    - repl: ''
    - backup: false
    - failhard: true

all of /etc/hk but the marker and the record:
  node.folder_absent:
    - name: /etc/hk
    - keep: [cluster-uid, machine.json]
    - failhard: true

the record, and then the marker:
  file.absent:
    - names: [/etc/hk/machine.json, /etc/hk/cluster-uid]
    - failhard: true

/etc/hk:
  node.folder_absent: []
{%- endif %}
