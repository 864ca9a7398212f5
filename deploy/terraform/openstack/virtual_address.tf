# This port belongs to no machine. It only keeps the address from being given to another.
resource "openstack_networking_port_v2" "virtual" {
  count              = var.virtual_address == null ? 0 : 1
  name               = "${var.name}-virtual"
  network_id         = var.network_id
  security_group_ids = [openstack_networking_secgroup_v2.balancers.id]
  fixed_ip {
    subnet_id  = var.subnet_id
    ip_address = var.virtual_address.address
  }
}

resource "openstack_networking_floatingip_v2" "virtual" {
  count       = try(var.virtual_address.floating_ip, false) ? 1 : 0
  description = "${var.name}-virtual"
  pool        = var.floating_ip_pool
  port_id     = openstack_networking_port_v2.virtual[0].id
}

locals {
  virtual_address = one([for port in openstack_networking_port_v2.virtual : port.all_fixed_ips[0]])
  public_address  = one(openstack_networking_floatingip_v2.virtual[*].address)
}
