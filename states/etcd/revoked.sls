{%- from 'hakube/context.jinja' import pki with context %}
include:
  - hakube.machine

# The certificates of removed machines. etcd reads it for each connection, so a change restarts nothing.
{{ pki }}/etcd.crl:
  cert.revoked:
    - profile: etcd
