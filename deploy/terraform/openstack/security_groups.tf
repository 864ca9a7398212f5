locals {
  # Each group has the machines with any of these roles.
  groups = {
    all       = { id = openstack_networking_secgroup_v2.all.id, roles = ["kube-master", "kube-minion", "etcd"] }
    nodes     = { id = openstack_networking_secgroup_v2.nodes.id, roles = ["kube-master", "kube-minion"] }
    masters   = { id = openstack_networking_secgroup_v2.masters.id, roles = ["kube-master"] }
    members   = { id = openstack_networking_secgroup_v2.members.id, roles = ["etcd"] }
    balancers = { id = openstack_networking_secgroup_v2.balancers.id, roles = ["lb"] }
  }

  # A pod's traffic to another machine has its node's address.
  inner_rules = concat([
    { to = "all", from = "all", protocol = "icmp", ports = [] },
    { to = "members", from = "members", protocol = "tcp", ports = [2379, 2380] },
    { to = "members", from = "masters", protocol = "tcp", ports = [2379] },
    { to = "masters", from = "nodes", protocol = "tcp", ports = [6443, 6444] },
    { to = "nodes", from = "nodes", protocol = "tcp", ports = [10250] },
    { to = "nodes", from = "nodes", protocol = "udp", ports = [8472] },
    { to = "nodes", from = "nodes", protocol = "tcp", ports = [30000, 32767] },
    ], var.virtual_address == null ? [] : concat([
      { to = "balancers", from = "balancers", protocol = "112", ports = [] }, # VRRP
      ], [
      for port in setunion([var.virtual_address.port], var.virtual_address.open_ports) : { to = "balancers", from = "nodes", protocol = "tcp", ports = [port] }
  ]))

  services = concat([
    { to = "all", from = var.allow.ssh, protocol = "tcp", ports = [22] },
    { to = "masters", from = var.allow.api, protocol = "tcp", ports = [6443] },
    { to = "nodes", from = var.allow.node_ports, protocol = "tcp", ports = [30000, 32767] },
    { to = "nodes", from = var.allow.node_ports, protocol = "udp", ports = [30000, 32767] },
    ], var.virtual_address == null ? [] : concat([
      { to = "balancers", from = var.allow.api, protocol = "tcp", ports = [var.virtual_address.port] },
      ], [
      for port in var.virtual_address.open_ports : { to = "balancers", from = var.allow.open_ports, protocol = "tcp", ports = [port] }
  ]))
  outer_rules = flatten([for service in local.services : [for cidr in service.from : merge(service, { from = cidr })]])
}

resource "openstack_networking_secgroup_v2" "all" {
  name = "${var.name}-all"
}

resource "openstack_networking_secgroup_v2" "nodes" {
  name = "${var.name}-nodes"
}

resource "openstack_networking_secgroup_v2" "masters" {
  name = "${var.name}-masters"
}

resource "openstack_networking_secgroup_v2" "members" {
  name = "${var.name}-members"
}

resource "openstack_networking_secgroup_v2" "balancers" {
  name = "${var.name}-balancers"
}

resource "openstack_networking_secgroup_rule_v2" "rule" {
  for_each = {
    for rule in distinct(concat(local.inner_rules, local.outer_rules)) :
    "${rule.from} to ${rule.to}: ${trimspace("${rule.protocol} ${join("-", rule.ports)}")}" => rule
  }
  description       = each.key
  security_group_id = local.groups[each.value.to].id
  direction         = "ingress"
  ethertype         = "IPv4"
  protocol          = each.value.protocol
  port_range_min    = length(each.value.ports) == 0 ? null : min(each.value.ports...)
  port_range_max    = length(each.value.ports) == 0 ? null : max(each.value.ports...)
  remote_group_id   = contains(keys(local.groups), each.value.from) ? local.groups[each.value.from].id : null
  remote_ip_prefix  = contains(keys(local.groups), each.value.from) ? null : each.value.from
}
