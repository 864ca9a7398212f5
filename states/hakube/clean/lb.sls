{#- What a balancer has. #}
include:
  - lb.retired
