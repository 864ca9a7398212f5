mock_provider "openstack" {
  mock_resource "openstack_networking_port_v2" {
    defaults = { all_fixed_ips = ["10.0.0.5"] }
  }
  mock_resource "openstack_networking_floatingip_v2" {
    defaults = { address = "203.0.113.5" }
  }
  mock_resource "openstack_compute_servergroup_v2" {
    defaults = { id = "6c1f5b1e-3f0a-4b55-9d0c-0a1b2c3d4e5f" }
  }
}

override_resource {
  target = openstack_networking_port_v2.virtual
  values = { id = "virtual", all_fixed_ips = ["10.0.0.200"] }
}

override_resource {
  target = openstack_networking_floatingip_v2.virtual
  values = { address = "203.0.113.200" }
}

override_resource {
  target = openstack_networking_secgroup_v2.all
  values = { id = "all" }
}

override_resource {
  target = openstack_networking_secgroup_v2.nodes
  values = { id = "nodes" }
}

override_resource {
  target = openstack_networking_secgroup_v2.masters
  values = { id = "masters" }
}

override_resource {
  target = openstack_networking_secgroup_v2.members
  values = { id = "members" }
}

override_resource {
  target = openstack_networking_secgroup_v2.balancers
  values = { id = "balancers" }
}

variables {
  name             = "k"
  image_id         = "image"
  network_id       = "network"
  subnet_id        = "subnet"
  floating_ip_pool = "public"
  ssh_user         = "debian"
  machines = {
    masters              = { count = 2, flavor = "medium", floating_ips = 1 }
    masters_without_etcd = { count = 1, flavor = "medium" }
    etcd                 = { count = 1, flavor = "small" }
    workers              = { count = 2, flavor = "large", floating_ips = 1, volume_gib = 80 }
  }
  user_data = {
    masters              = "#cloud-config m"
    masters_without_etcd = "#cloud-config n"
    etcd                 = "#cloud-config e"
    workers              = "#cloud-config w"
  }
  virtual_address = { floating_ip = true, open_ports = [443] }
  allow           = { ssh = ["192.0.2.0/24"], api = ["198.51.100.0/24"], open_ports = ["0.0.0.0/0"] }
}

run "every_kind" {
  assert {
    condition = { for name, m in openstack_compute_instance_v2.machine : name => "${m.flavor_name} ${m.metadata.hakube_roles} ${length(m.block_device)} ${length(m.scheduler_hints)}" } == {
      k-master-1    = "medium kube-master,etcd,lb 0 1"
      k-master-2    = "medium kube-master,etcd,lb 0 1"
      k-master-ne-1 = "medium kube-master,lb 0 1"
      k-etcd-1      = "small etcd 0 1"
      k-worker-1    = "large kube-minion 1 0"
      k-worker-2    = "large kube-minion 1 0"
    }
    error_message = "The machines are not those asked for."
  }
  assert {
    condition     = join("", [for m in openstack_compute_instance_v2.machine : substr(m.user_data, -1, 1)]) == "emmnww"
    error_message = "A machine has another kind's user data."
  }
  assert {
    condition     = issensitive(openstack_compute_instance_v2.machine["k-worker-1"].user_data)
    error_message = "A plan would show the token."
  }
  assert {
    condition     = keys(openstack_networking_floatingip_v2.machine) == ["k-master-1", "k-worker-1"]
    error_message = "The first machines of a kind get its floating addresses."
  }
  assert {
    condition = { for name, port in openstack_networking_port_v2.machine : name => join(" ", concat(
      sort(port.security_group_ids),
      [for pair in port.allowed_address_pairs : pair.ip_address],
      )) } == {
      k-master-1    = "all balancers masters members nodes 10.0.0.200"
      k-master-2    = "all balancers masters members nodes 10.0.0.200"
      k-master-ne-1 = "all balancers masters nodes 10.0.0.200"
      k-etcd-1      = "all members"
      k-worker-1    = "all nodes"
      k-worker-2    = "all nodes"
    }
    error_message = "A port has the wrong groups, or may use the wrong addresses."
  }
  assert {
    condition = toset([for r in openstack_networking_secgroup_rule_v2.rule : join(" ", [
      r.security_group_id, r.protocol, coalesce(r.port_range_min, 0), coalesce(r.port_range_max, 0),
      can(cidrnetmask(r.remote_ip_prefix)) ? r.remote_ip_prefix : r.remote_group_id,
      ])]) == toset([
      "all icmp 0 0 all", "all tcp 22 22 192.0.2.0/24",
      "members tcp 2379 2380 members", "members tcp 2379 2379 masters",
      "masters tcp 6443 6444 nodes", "masters tcp 6443 6443 198.51.100.0/24",
      "nodes tcp 10250 10250 nodes", "nodes udp 8472 8472 nodes", "nodes tcp 30000 32767 nodes",
      "balancers 112 0 0 balancers", "balancers tcp 8443 8443 nodes", "balancers tcp 443 443 nodes",
      "balancers tcp 8443 8443 198.51.100.0/24", "balancers tcp 443 443 0.0.0.0/0",
    ])
    error_message = "Other ports are open than the cluster needs."
  }
  assert {
    condition     = openstack_networking_floatingip_v2.virtual[0].port_id == "virtual"
    error_message = "The public address does not lead to the virtual one."
  }
  assert {
    condition = yamldecode(output.pillar) == { api = {
      server = { external_fqdn = "203.0.113.200", extra_sans = ["203.0.113.5"] }
      lb     = { address = "10.0.0.200", port = 8443, unicast = true }
    } }
    error_message = "The pillar does not name these addresses."
  }
}

run "a_new_token_is_only_for_new_machines" {
  command = plan
  variables {
    machines  = { masters = { count = 3, flavor = "medium" } }
    user_data = { masters = "#cloud-config new" }
    image_id  = "newer"
  }
  assert {
    condition = [for m in openstack_compute_instance_v2.machine : "${m.user_data} ${m.image_id}"] == [
      "#cloud-config m image", "#cloud-config m image", "#cloud-config new newer",
    ]
    error_message = "A running machine would be replaced."
  }
}
