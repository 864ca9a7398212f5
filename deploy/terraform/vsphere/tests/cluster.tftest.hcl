mock_provider "vsphere" {
  mock_data "vsphere_virtual_machine" {
    defaults = {
      guest_id  = "debian12_64Guest"
      scsi_type = "pvscsi"
      disks     = [{ label = "Hard disk 1", size = 12, thin_provisioned = true, eagerly_scrub = false, unit_number = 0 }]
    }
  }
  mock_resource "vsphere_virtual_machine" {
    # The virtual address may be the one that vSphere reports.
    defaults = { default_ip_address = "10.0.0.200", disk = { uuid = "6000C29a-0000-1111-2222-333344445555" } }
  }
}

variables {
  datacenter      = "dc"
  resource_pool   = "cluster/Resources"
  datastore       = "store"
  template        = "debian"
  ssh_user        = "debian"
  network         = { name = "lan", cidr = "10.0.0.0/22", gateway = "10.0.0.1", dns_servers = ["10.0.0.2"] }
  virtual_address = "10.0.0.200"
  machines = {
    masters              = { addresses = { m1 = "10.0.0.11", m2 = "10.0.0.12" } }
    masters_without_etcd = { addresses = { m3 = "10.0.0.13" }, container_disk_gib = 0 }
    etcd                 = { addresses = { e1 = "10.0.0.21" }, memory_mib = 2048 }
    workers              = { addresses = { w1 = "10.0.1.31" }, cpus = 8, container_disk_gib = 200 }
  }
  user_data = {
    masters              = "#cloud-config m"
    masters_without_etcd = "#cloud-config n"
    etcd                 = "#cloud-config e"
    workers              = "#cloud-config w"
  }
}

run "every_kind" {
  assert {
    condition = { for name, m in vsphere_virtual_machine.machine : name => join(" ", concat([m.num_cpus, m.memory, m.extra_config.hakube_roles], m.disk[*].size)) } == {
      m1 = "2 4096 kube-master,etcd,lb 12 50"
      m2 = "2 4096 kube-master,etcd,lb 12 50"
      m3 = "2 4096 kube-master,lb 12"
      e1 = "2 2048 etcd 12"
      w1 = "8 4096 kube-minion 12 200"
    }
    error_message = "The machines are not those asked for."
  }
  assert {
    condition     = join("", [for m in vsphere_virtual_machine.machine : substr(base64decode(m.extra_config["guestinfo.userdata"]), -1, 1)]) == "emmnw"
    error_message = "A machine has another kind's user data."
  }
  assert {
    condition     = issensitive(vsphere_virtual_machine.machine["w1"].extra_config["guestinfo.userdata"])
    error_message = "A plan would show the token."
  }
  assert {
    condition = jsondecode(base64decode(vsphere_virtual_machine.machine["w1"].extra_config["guestinfo.metadata"])).network.ethernets == { ens192 = {
      addresses = ["10.0.1.31/22"], routes = [{ to = "0.0.0.0/0", via = "10.0.0.1" }], nameservers = { addresses = ["10.0.0.2"] }
    } }
    error_message = "The machine does not get its static address."
  }
  assert {
    condition     = output.machines.w1.container_disk == "/dev/disk/by-id/wwn-0x6000c29a000011112222333344445555" && output.machines.e1.container_disk == null
    error_message = "The second disk is not named by its id."
  }
}

run "a_new_token_is_only_for_new_machines" {
  command = plan
  variables {
    machines  = { masters = { addresses = { m1 = "10.0.0.11", m2 = "10.0.0.12", m4 = "10.0.0.14" } } }
    user_data = { masters = "#cloud-config new" }
  }
  assert {
    condition     = [for m in vsphere_virtual_machine.machine : base64decode(m.extra_config["guestinfo.userdata"])] == ["#cloud-config m", "#cloud-config m", "#cloud-config new"]
    error_message = "A running machine would be restarted."
  }
}

run "no_user_data" {
  command = plan
  variables {
    machines        = { masters = { addresses = { m5 = "10.0.0.15" } } }
    user_data       = {}
    virtual_address = null
  }
  assert {
    condition     = output.machines.m5.roles == tolist(["kube-master", "etcd"])
    error_message = "A master with no virtual address is no balancer."
  }
}

run "an_even_etcd" {
  command = plan
  variables {
    machines = { masters = { addresses = { m1 = "10.0.0.11", m2 = "10.0.0.12" } } }
  }
  expect_failures = [var.machines]
}

run "a_name_twice" {
  command = plan
  variables {
    machines = { masters = { addresses = { m1 = "10.0.0.11" } }, workers = { addresses = { m1 = "10.0.0.12" } } }
  }
  expect_failures = [var.machines]
}

run "the_virtual_address_as_a_machines" {
  command = plan
  variables {
    machines = { masters = { addresses = { m1 = "10.0.0.200" } } }
  }
  expect_failures = [var.machines]
}

run "an_address_off_the_network" {
  command = plan
  variables {
    machines = { masters = { addresses = { m1 = "10.0.4.11" } } }
  }
  expect_failures = [var.machines]
}

run "a_bare_token" {
  command = plan
  variables {
    machines  = { masters = { addresses = { m1 = "10.0.0.11" } } }
    user_data = { masters = "a token" }
  }
  expect_failures = [var.user_data]
}
