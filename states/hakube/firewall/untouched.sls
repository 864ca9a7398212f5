{#- For states that run under a map whose etcd members are not yet the real ones.
    The firewall would cut off those that still vote. #}
exclude:
  - sls: hakube.firewall
