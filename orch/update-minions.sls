{#- Moves the minions to the hkminion that is installed with the master. --pillar can give the step's arguments, as in
    '{"update_minions": {"version": "1.4.0", "batch": 5}}'. #}

Update the minions:
  minion.update:
{%- for name, given in salt['pillar.get']('update_minions', {}).items() %}
    - {{ name | tojson }}: {{ given | tojson }}
{%- else %} []
{%- endfor %}
