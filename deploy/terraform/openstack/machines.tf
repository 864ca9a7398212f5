locals {
  balancer = var.virtual_address == null ? [] : ["lb"]
  kinds = {
    masters              = { word = "master", roles = concat(["kube-master", "etcd"], local.balancer) }
    masters_without_etcd = { word = "master-ne", roles = concat(["kube-master"], local.balancer) }
    etcd                 = { word = "etcd", roles = ["etcd"] }
    workers              = { word = "worker", roles = ["kube-minion"] }
  }
  machines = merge([for kind, m in var.machines : {
    for i in range(m.count) : "${var.name}-${local.kinds[kind].word}-${i + 1}" => merge(m, {
      kind     = kind
      roles    = local.kinds[kind].roles
      floating = i < m.floating_ips
    })
  }]...)
}

resource "openstack_networking_port_v2" "machine" {
  for_each   = local.machines
  name       = each.key
  network_id = var.network_id
  fixed_ip {
    subnet_id = var.subnet_id
  }
  security_group_ids = concat(var.security_group_ids, [
    for group in local.groups : group.id if length(setintersection(group.roles, each.value.roles)) > 0
  ])

  # Without this, the network drops what a machine sends from the virtual address.
  dynamic "allowed_address_pairs" {
    for_each = contains(each.value.roles, "lb") ? [1] : []
    content {
      ip_address = local.virtual_address
    }
  }
}

resource "openstack_compute_servergroup_v2" "control_plane" {
  name     = "${var.name}-control-plane"
  policies = ["soft-anti-affinity"]
}

resource "openstack_compute_instance_v2" "machine" {
  for_each     = local.machines
  name         = each.key
  image_id     = each.value.volume_gib == null ? var.image_id : null
  flavor_name  = each.value.flavor
  key_pair     = var.key_pair
  config_drive = var.config_drive
  user_data    = lookup(var.user_data, each.value.kind, null)
  # "hkmaster inventory import" reads these.
  metadata = merge({ hakube_roles = join(",", each.value.roles) }, var.ssh_user == null ? {} : { ssh_user = var.ssh_user })

  network {
    port = openstack_networking_port_v2.machine[each.key].id
  }

  dynamic "block_device" {
    for_each = each.value.volume_gib == null ? [] : [each.value.volume_gib]
    content {
      uuid                  = var.image_id
      source_type           = "image"
      destination_type      = "volume"
      volume_size           = block_device.value
      boot_index            = 0
      delete_on_termination = true
    }
  }

  dynamic "scheduler_hints" {
    for_each = each.value.kind == "workers" ? [] : [1]
    content {
      group = openstack_compute_servergroup_v2.control_plane.id
    }
  }

  # These are for new machines only. A new token would else replace every etcd member at once.
  lifecycle {
    ignore_changes = [user_data, image_id, block_device, key_pair, config_drive]
  }
}

resource "openstack_networking_floatingip_v2" "machine" {
  for_each    = { for name, m in local.machines : name => m if m.floating }
  description = each.key
  pool        = var.floating_ip_pool
  port_id     = openstack_networking_port_v2.machine[each.key].id
}
