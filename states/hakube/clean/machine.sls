{#- What the heading "machine" of the pillar has set up. #}
