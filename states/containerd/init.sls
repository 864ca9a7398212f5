{%- from 'hakube/context.jinja' import cluster, node with context %}
{%- set containerd = node.containerd or node.bin_dir ~ '/containerd' %}
{%- set proxy = pillar.proxy or {} %}

{%- set programs = {} %}
{%- for name in ['containerd', 'containerd-shim-runc-v2', 'ctr'] if 'containerd' in node.supplied %}
  {%- do programs.update({node.bin_dir ~ '/' ~ name: name}) %}
{%- endfor %}
{%- if 'runc' in node.supplied %}
  {%- do programs.update({node.bin_dir ~ '/runc': 'runc'}) %}
{%- endif %}
{%- for name in ['bridge', 'host-local', 'loopback', 'portmap'] if 'cni' in node.supplied %}
  {%- do programs.update({node.cni_dir ~ '/' ~ name: 'cni-' ~ name}) %}
{%- endfor %}
include:
  - hakube.kernel

{%- for path, artifact in programs.items() %}

{{ path }}:
  artifact.installed:
    - artifact: {{ artifact }}
    - {{ 'watch_in' if artifact == 'containerd' else 'require_in' }}:
      - service: containerd
{%- endfor %}

{%- set disk = salt['pillar.get']('machine:container_disk') or {} %}
{%- if disk.get('device') %}
  {%- if not salt['cmd.which']('mkfs.' ~ disk.filesystem) %}

the package that formats containerd's disk:
  pkg.installed:
    - name: {{ 'xfsprogs' if disk.filesystem == 'xfs' else 'e2fsprogs' }}
    - install_recommends: false
  {%- endif %}

/var/lib/containerd:
  disk.dedicated:
    - device: {{ disk.device|json }}
    - filesystem: {{ disk.filesystem|json }}
    - require_in:
      - service: containerd
{%- elif salt['file.file_exists']('/etc/systemd/system/containerd.service.d/hakube-disk.conf') %}

/var/lib/containerd:
  disk.released:
    - require_in:
      - service: containerd
{%- endif %}

# containerd reads these at each pull, so only a change of logins restarts it.
/etc/containerd/certs.d:
  registry.configured:
    - containerd: {{ containerd|json }}

/etc/hk/containerd/config.toml:
  file.managed:
    - source: salt://containerd/config.toml.jinja
    - template: jinja
    - mode: {{ 600 if salt['registry.logins']() else 644 }}
    - dir_mode: 755
    - makedirs: true

/etc/hk/containerd/proxy.env:
{%- if proxy.get('url') or proxy.get('ca') %}
  file.managed:
    - source: salt://containerd/proxy.env.jinja
    - template: jinja
    - mode: 600
{%- else %}
  file.absent: []
{%- endif %}

/etc/hk/containerd/trust/proxy.crt:
{%- if proxy.get('ca') %}
  file.managed:
    - contents: {{ proxy.ca|json }}
    - mode: 644
    - makedirs: true
{%- else %}
  file.absent: []
{%- endif %}

/etc/systemd/system/containerd.service:
  file.managed:
    - source: salt://hakube/unit.jinja
    - template: jinja
    - context:
        program: {{ containerd|json }}
        flags: {config: /etc/hk/containerd/config.toml}
        after: []
        service:
          - Type=notify
          - Environment=PATH={{ node.bin_dir }}:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
          - EnvironmentFile=-/etc/hk/containerd/proxy.env
          - Delegate=yes
          - '# Containers live on through a restart.'
          - KillMode=process
          - TasksMax=infinity
          - OOMScoreAdjust=-999
    - mode: 644

containerd:
  service.running:
    - enable: true
    - watch:
      - /etc/hk/containerd/*
      - /etc/systemd/system/containerd.service
    - require:
      - kernel modules for pods

images for pods:
  image.present:
    - names: {{ (cluster.images.values()|list + cluster.preloaded_images)|unique|list|json }}
    - ctr: {{ (containerd.rsplit('/', 1)[0] ~ '/ctr')|json }}
    - require:
      - service: containerd
