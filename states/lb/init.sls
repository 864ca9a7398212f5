{#- The balancer for outside clients. A change reloads its services, and never restarts one. #}
{%- from 'hakube/context.jinja' import cluster, node with context %}
{%- set virtual = cluster.balancer.addresses %}
include:
  - hakube.machine

/etc/hk/lb:
  file.directory:
    - mode: 755

{%- for package in ['haproxy', 'keepalived'] if package in node.supplied %}

the package {{ package }}:
  pkg.installed:
    - name: {{ package }}
    - install_recommends: false
    - require_in:
      - /etc/hk/lb

# Only just after the installation: later it may be the user's to run.
the package's own {{ package }}:
  service.dead:
    - name: {{ package }}
    - enable: false
    - onchanges:
      - the package {{ package }}
{%- endfor %}

{#- Connections may be idle for days, so keepalives have to find the clients that have gone. #}
{%- set sysctls = {'net.ipv4.tcp_keepalive_time': 60, 'net.ipv4.tcp_keepalive_intvl': 10, 'net.ipv4.tcp_keepalive_probes': 6} %}
{#- haproxy listens on a virtual address before the address comes. #}
{%- for address in virtual %}
  {%- do sysctls.update({'net.ipv6.ip_nonlocal_bind' if ':' in address else 'net.ipv4.ip_nonlocal_bind': 1}) %}
{%- endfor %}
{%- for name, value in sysctls.items() %}

{{ name }} for the balancer:
  sysctl.present:
    - name: {{ name }}
    - value: {{ value }}
    - config: /etc/sysctl.d/99-hakube-lb.conf
    - require:
      - /etc/hk/lb
    - require_in:
      - /etc/hk/lb/haproxy.cfg
{%- endfor %}

{%- if salt['grains.get']('os_family') == 'Debian' %}

/etc/needrestart/conf.d/zzz-hakube-lb.conf:
  file.managed:
    - contents:
      - '# Managed by hakube, which moves the virtual address before these units stop.'
      - 'push @{$nrconf{blacklist_rc}}, qr/^hk-(haproxy|keepalived)(\.service)?$/;'
    - mode: 644
    - makedirs: true
{%- endif %}

/etc/hk/lb/haproxy.cfg:
  file.managed:
    - source: salt://lb/haproxy.cfg.jinja
    - template: jinja
    - mode: 644
    - check_cmd: haproxy -c -f

# Apart, so that the other file's diffs need not be withheld.
/etc/hk/lb/stats.cfg:
  file.managed:
    - source: salt://lb/stats.cfg.jinja
    - template: jinja
    - mode: 600
    - show_changes: false
    - check_cmd: haproxy -c -f /etc/hk/lb/haproxy.cfg -f
    - require:
      - /etc/hk/lb/haproxy.cfg

/etc/systemd/system/hk-haproxy.service:
  file.managed:
    - source: salt://lb/hk-haproxy.service
    - mode: 644
    - require:
      - /etc/hk/lb

hk-haproxy:
  service.running:
    - enable: true
    - reload: true
    - watch:
      - /etc/hk/lb/haproxy.cfg
      - /etc/hk/lb/stats.cfg
    - require:
      - /etc/systemd/system/hk-haproxy.service

{%- if virtual %}
  {%- for script in ['can-serve', 'note-state'] %}

/etc/hk/lb/{{ script }}:
  file.managed:
    - source: salt://lb/{{ script }}
    - mode: 755
    - require:
      - /etc/hk/lb
    - require_in:
      - /etc/hk/lb/keepalived.conf
  {%- endfor %}

/etc/hk/lb/vrrp-password.conf:
  secret.managed:
    - secret: vrrp-password
    - require:
      - /etc/hk/lb

/etc/hk/lb/keepalived.conf:
  file.managed:
    - source: salt://lb/keepalived.conf.jinja
    - template: jinja
    - mode: 644
    - check_cmd: keepalived --config-test --use-file
    - require:
      - /etc/hk/lb/vrrp-password.conf

/etc/systemd/system/hk-keepalived.service:
  file.managed:
    - source: salt://lb/hk-keepalived.service.jinja
    - template: jinja
    - mode: 644
    - require:
      - /etc/hk/lb

hk-keepalived:
  service.running:
    - enable: true
    - reload: true
    - watch:
      - /etc/hk/lb/keepalived.conf
      - /etc/hk/lb/vrrp-password.conf
    - require:
      - /etc/systemd/system/hk-keepalived.service
      - service: hk-haproxy
{%- else %}

hk-keepalived:
  node.unit_absent: []

keepalived's files:
  file.absent:
    - names: [/etc/hk/lb/keepalived.conf, /etc/hk/lb/vrrp-password.conf, /etc/hk/lb/can-serve, /etc/hk/lb/note-state]
    - require:
      - hk-keepalived
{%- endif %}
