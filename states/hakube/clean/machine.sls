{#- What the keys "machine" and "registries" of the pillar have set up. #}
{%- from 'hakube/clean/context.jinja' import marked, record with context %}
{%- if marked %}
  {%- include 'hakube/firewall/absent.jinja' %}
  {%- include 'hakube/time/absent.jinja' %}
{%- endif %}

{%- if marked and record.pods %}

/etc/containerd/certs.d:
  registry.absent:
    - failhard: true

  {%- if salt['file.file_exists']('/etc/systemd/system/containerd.service.d/hakube-disk.conf') %}

# After the pods and their folders have gone, and before the machine's own containerd is back.
containerd's disk:
    {%- if opts.test %}
  # A test run has stopped no pod, for which disk.released would refuse.
  test.succeed_with_changes:
    - comment: unmount /var/lib/containerd; its images stay on the disk
    {%- else %}
  disk.released:
    {%- endif %}
    - name: /var/lib/containerd
    - order: last
    - require_in:
      - the pod network's files
    - failhard: true
  {%- endif %}
{%- endif %}
