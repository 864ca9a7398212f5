{#- It needs no cluster, so that it can mend a clock that preflight refuses. #}
{%- if salt['pillar.get']('machine:time:sync') %}
  {%- from 'hakube/time/daemons.jinja' import chrony, daemons, exists, records, set_servers, timesyncd with context %}
  {%- set servers = salt['pillar.get']('machine:time:servers') or [] %}
  {%- set servers = [servers] if servers is string else servers %}

  {%- set installed = [] %}
  {%- set running = [] %}
  {%- for unit in daemons if exists('/usr/lib/systemd/system/' ~ unit ~ '.service') or exists('/lib/systemd/system/' ~ unit ~ '.service') %}
    {%- do (running if salt['service.status'](unit) else installed).append(unit) %}
  {%- endfor %}
  {%- set unit = (running + installed + [chrony])[0] %}
  {%- set record = records ~ '/' ~ unit %}
  {%- if servers and unit not in [chrony, timesyncd] %}
    {{- raise('machine:time:servers is for chrony and systemd-timesyncd, but this machine has ' ~ unit ~ ': name the servers in its own configuration') }}
  {%- endif %}

  {%- if not exists(record) %}

{{ record }}:
  file.managed:
    - contents:
      - {{ 'active' if running else 'inactive' }}
      - {{ 'enabled' if unit in running + installed and salt['cmd.retcode']('systemctl is-enabled ' ~ unit) == 0 else 'disabled' }}
    - mode: 644
    - makedirs: true
    - failhard: true
  {%- endif %}

  {%- if not running + installed %}

chrony's package:
  pkg.installed:
    - name: chrony
  {%- endif %}

  {%- set configuration = set_servers(unit, servers) %}
{{ configuration }}

the time service:
  service.running:
    - name: {{ unit }}
    - enable: true
  {%- if configuration|trim %}
    - watch:
      - servers of {{ unit }}*
  {%- endif %}

{%- else %}
  {%- include 'hakube/time/absent.jinja' %}
{%- endif %}
