{#- What a balancer has. #}
