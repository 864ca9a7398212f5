locals {
  # Read from the machines, since a later change of the variables does not reach them.
  container_disks = merge([for name, m in vsphere_virtual_machine.machine : {
    for disk in m.disk : name => "/dev/disk/by-id/wwn-0x${lower(replace(disk.uuid, "-", ""))}" if disk.label == "containers"
  }]...)
}

output "machines" {
  description = "By name: roles, address, and the device of the disk for containers."
  value = { for name, m in vsphere_virtual_machine.machine : name => {
    roles          = split(",", nonsensitive(m.extra_config.hakube_roles))
    address        = nonsensitive(m.extra_config.hakube_address)
    container_disk = lookup(local.container_disks, name, null)
  } }
}

output "pillar" {
  description = "A pillar file for these machines."
  value       = <<-EOT
    {%- set disks = ${jsonencode(local.container_disks)} %}
    machine:
      container_disk:
        device: {{ disks.get(grains.id)|json }}
    network:
      node_cidr: ${cidrsubnet(var.network.cidr, 0, 0)}
    api:
      lb:
        address: ${jsonencode(var.virtual_address)}
  EOT
}
