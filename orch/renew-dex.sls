{#- The master runs this by itself when dex's certificate is due, or the masters have changed under it. #}

Renew dex:
  kube.renew_dex: []
