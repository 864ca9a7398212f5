mock_provider "openstack" {
  mock_resource "openstack_networking_port_v2" {
    defaults = { all_fixed_ips = ["10.0.0.5"] }
  }
  mock_resource "openstack_compute_servergroup_v2" {
    defaults = { id = "6c1f5b1e-3f0a-4b55-9d0c-0a1b2c3d4e5f" }
  }
}

variables {
  image_id   = "image"
  network_id = "network"
  subnet_id  = "subnet"
  machines   = { masters = { count = 1, flavor = "medium" } }
}

run "the_least_is_closed_to_the_outside" {
  command = plan
  assert {
    condition     = length(openstack_networking_port_v2.virtual) + length(openstack_networking_floatingip_v2.machine) + length(local.outer_rules) == 0
    error_message = "Something can be reached that was not asked for."
  }
  assert {
    condition     = openstack_compute_instance_v2.machine["hakube-master-1"].metadata == tomap({ hakube_roles = "kube-master,etcd" })
    error_message = "A master with no virtual address is no balancer."
  }
  assert {
    condition     = keys(yamldecode(output.pillar).api) == ["server"]
    error_message = "The pillar names a balancer."
  }
}

run "no_master" {
  command = plan
  variables {
    machines = { etcd = { count = 1, flavor = "small" } }
  }
  expect_failures = [var.machines]
}

run "an_even_etcd" {
  command = plan
  variables {
    machines = { masters = { count = 3, flavor = "medium" }, etcd = { count = 1, flavor = "small" } }
  }
  expect_failures = [var.machines]
}

run "a_misspelt_kind" {
  command = plan
  variables {
    machines = { masters = { count = 1, flavor = "medium" }, worker = { count = 1, flavor = "large" } }
  }
  expect_failures = [var.machines]
}

run "more_addresses_than_machines" {
  command = plan
  variables {
    machines         = { masters = { count = 1, flavor = "medium", floating_ips = 2 } }
    floating_ip_pool = "public"
  }
  expect_failures = [var.machines]
}

run "no_pool" {
  command = plan
  variables {
    virtual_address = { floating_ip = true }
  }
  expect_failures = [var.floating_ip_pool]
}

run "a_kind_with_no_user_data" {
  command = plan
  variables {
    user_data = { workers = "#cloud-config" }
  }
  expect_failures = [var.user_data]
}

run "an_address_for_a_network" {
  command = plan
  variables {
    allow = { ssh = ["192.0.2.1"] }
  }
  expect_failures = [var.allow]
}
