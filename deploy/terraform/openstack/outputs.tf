output "machines" {
  description = "By name: roles, address and floating address."
  value = { for name, m in local.machines : name => {
    roles       = m.roles
    address     = openstack_networking_port_v2.machine[name].all_fixed_ips[0]
    floating_ip = m.floating ? openstack_networking_floatingip_v2.machine[name].address : null
  } }
}

output "virtual_address" {
  description = "The virtual address, and its floating address; each may be null."
  value       = { address = local.virtual_address, floating_ip = local.public_address }
}

locals {
  public_masters = [for name, ip in openstack_networking_floatingip_v2.machine : ip.address if contains(local.machines[name].roles, "kube-master")]
}

output "pillar" {
  description = "A pillar file for these machines."
  value = yamlencode({ api = merge(
    {
      server = {
        external_fqdn = var.virtual_address == null ? try(local.public_masters[0], null) : local.public_address
        extra_sans    = local.public_masters
      }
    },
    # Not every OpenStack network passes multicast.
    { for key in local.balancer : key => { address = local.virtual_address, port = var.virtual_address.port, unicast = true } },
  ) })
}
