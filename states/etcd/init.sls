{%- from 'hakube/context.jinja' import node, pki, urls with context %}
{%- from 'hakube/macros.jinja' import certificate, daemon with context %}
{%- set founding = '/run/hk-etcd-founding.env' %}
include:
  - hakube.machine
  - .founding
  - .revoked

# Some systems have a user "etcd" that is not theirs to change.
etcd user:
  user.present:
    - name: hk-etcd
    - system: true
    - home: /var/lib/etcd
    - createhome: false
    - shell: /usr/sbin/nologin

{{ certificate('etcd', user='hk-etcd') }}

{{ daemon('etcd',
  flags={
    'name': node.name,
    'data-dir': '/var/lib/etcd',
    'listen-client-urls': urls([node], 2379) ~ ',https://127.0.0.1:2379',
    'advertise-client-urls': urls([node], 2379),
    'listen-peer-urls': urls([node], 2380),
    'initial-advertise-peer-urls': urls([node], 2380),
    'client-cert-auth': True,
    'trusted-ca-file': pki ~ '/etcd-ca.crt',
    'client-crl-file': pki ~ '/etcd.crl',
    'cert-file': pki ~ '/etcd.crt',
    'key-file': pki ~ '/etcd.key',
    'peer-client-cert-auth': True,
    'peer-trusted-ca-file': pki ~ '/etcd-ca.crt',
    'peer-crl-file': pki ~ '/etcd.crl',
    'peer-cert-file': pki ~ '/etcd.crt',
    'peer-key-file': pki ~ '/etcd.key',
    'log-level': salt['pillar.get']('etcd:log_level'),
  },
  watch=[pki ~ '/etcd', pki ~ '/etcd-ca.crt'],
  require=['etcd user', founding, pki ~ '/etcd.crl'],
  service=[
    'User=hk-etcd',
    'StateDirectory=etcd',
    'StateDirectoryMode=0700',
    'Environment=ETCD_INITIAL_CLUSTER_STATE=existing',
    'EnvironmentFile=-' ~ founding,
  ],
  permit='etcd') }}
