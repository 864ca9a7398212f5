{#- Takes the balancer off a machine that is one no more. Its packages stay. The folder
    goes last, since it is what shows that there is work left. #}
{%- set node = salt['cluster.node']() %}
{%- if node and 'lb' in node.roles %}
  {{- raise('this minion is a balancer of the cluster') }}
{%- endif %}

{%- if salt['file.directory_exists']('/etc/hk/lb') %}

# keepalived first, so that another takes the address while this one still serves.
the balancer's services:
  node.unit_absent:
    - names: [hk-keepalived, hk-haproxy]
    - failhard: true

the balancer's settings:
  file.absent:
    - names: [/etc/sysctl.d/99-hakube-lb.conf, /etc/needrestart/conf.d/zzz-hakube-lb.conf]
    - failhard: true

  {%- for name, value in salt['node.record']('/etc/hk/machine.json').get('balancer_sysctls', {}).items() %}

# Set for this boot alone: the file goes with the folder.
{{ name }} as it was:
  sysctl.present:
    - name: {{ name }}
    - value: {{ value|json }}
    - config: /etc/hk/lb/sysctl.conf
    - failhard: true
  {%- endfor %}

/etc/hk/lb:
  node.folder_absent:
    - failhard: true
{%- endif %}
