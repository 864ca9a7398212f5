{#- The master runs this by itself for masters that were away while etcd's members or the masters changed. #}

Update the API servers:
  kube.reconfigure:
    - api_servers: true
    - only_missed: true
