{%- from 'hakube/context.jinja' import cluster, node, pki, urls with context %}
{%- from 'hakube/macros.jinja' import certificate, daemon with context %}
{%- set profiles = ['apiserver', 'apiserver-etcd-client', 'apiserver-kubelet-client', 'front-proxy-client'] %}
{%- set audit_policy = salt['pillar.get']('kubernetes:audit_policy') %}
{%- set authentication = '/etc/hk/authentication.yaml' %}
{#- The API server refuses to start with both an oidc flag and that file. #}
{%- set own_login = [] %}
{%- for flag, given in (salt['pillar.get']('kubernetes:extra_args:kube-apiserver') or {}).items()
    if flag == 'authentication-config' or flag.startswith('oidc-') and given is not none %}
  {%- do own_login.append(flag) %}
{%- endfor %}
{%- set dex = 'dex' in cluster.images and not own_login %}
include:
  - .shared

{%- for profile in profiles %}
{{ certificate(profile) }}
{%- endfor %}

{{ pki }}/service-account.pub:
  secret.managed:
    - secret: service-account-trust

{{ pki }}/encryption.yaml:
  secret.managed:
    - secret: encryption-config

/etc/hk/audit-policy.yaml:
{%- if audit_policy %}
  file.managed:
    - contents: {{ dict({'apiVersion': 'audit.k8s.io/v1', 'kind': 'Policy'}, **audit_policy)|json(indent=2)|json }}
    - mode: 644
{%- else %}
  file.absent: []
{%- endif %}

{{ authentication }}:
{%- if dex %}
  file.managed:
    - source: salt://kube-apiserver/authentication.yaml.jinja
    - template: jinja
    - mode: 644
    - require: [{{ pki }}/ca.crt]
{%- else %}
  # A server whose restart is pending still needs it.
  file.absent:
    - require: [service: kube-apiserver]
{%- endif %}

{%- set flags = {
  'advertise-address': node.address,
  'secure-port': 6444,
  'service-cluster-ip-range': cluster.service_cidr,
  'allow-privileged': True,
  'profiling': False,
  'shutdown-delay-duration': '3s',
  'shutdown-watch-termination-grace-period': '2s',
  'authorization-mode': 'Node,RBAC',
  'enable-admission-plugins': 'NodeRestriction',
  'client-ca-file': pki ~ '/ca.crt',
  'tls-cert-file': pki ~ '/apiserver.crt',
  'tls-private-key-file': pki ~ '/apiserver.key',
  'etcd-servers': urls(salt['cluster.nodes']('etcd'), 2379),
  'etcd-cafile': pki ~ '/etcd-ca.crt',
  'etcd-certfile': pki ~ '/apiserver-etcd-client.crt',
  'etcd-keyfile': pki ~ '/apiserver-etcd-client.key',
  'encryption-provider-config': pki ~ '/encryption.yaml',
  'kubelet-preferred-address-types': 'InternalIP',
  'kubelet-certificate-authority': pki ~ '/ca.crt',
  'kubelet-client-certificate': pki ~ '/apiserver-kubelet-client.crt',
  'kubelet-client-key': pki ~ '/apiserver-kubelet-client.key',
  'service-account-issuer': 'https://kubernetes.default.svc.' ~ cluster.dns_domain,
  'service-account-key-file': pki ~ '/service-account.pub',
  'service-account-signing-key-file': pki ~ '/service-account.key',
  'requestheader-client-ca-file': pki ~ '/front-proxy-ca.crt',
  'requestheader-allowed-names': 'front-proxy-client',
  'requestheader-username-headers': 'X-Remote-User',
  'requestheader-group-headers': 'X-Remote-Group',
  'requestheader-extra-headers-prefix': 'X-Remote-Extra-',
  'proxy-client-cert-file': pki ~ '/front-proxy-client.crt',
  'proxy-client-key-file': pki ~ '/front-proxy-client.key',
} %}
{%- if audit_policy %}
  {%- do flags.update({
    'audit-policy-file': '/etc/hk/audit-policy.yaml',
    'audit-log-path': '/var/log/kube-apiserver/audit.log',
    'audit-log-maxsize': 100,
    'audit-log-maxbackup': 10,
  }) %}
{%- endif %}

{%- set watch = ['/etc/hk/audit-policy.yaml'] %}
{%- if dex %}
  {%- do flags.update({'authentication-config': authentication}) %}
  {%- do watch.append(authentication) %}
{%- endif %}
{%- for file in profiles + ['ca.crt', 'etcd-ca.crt', 'front-proxy-ca.crt', 'service-account.key', 'service-account.pub', 'encryption.yaml'] %}
  {%- do watch.append(pki ~ '/' ~ file) %}
{%- endfor %}

{{ daemon('kube-apiserver', flags, watch,
  after=['etcd.service'] if 'etcd' in node.roles else [],
  service=['LogsDirectory=kube-apiserver', 'LogsDirectoryMode=0700'],
  permit='kube-apiserver') }}
