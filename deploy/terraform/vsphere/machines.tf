locals {
  balancer = var.virtual_address == null ? [] : ["lb"]
  roles = {
    masters              = concat(["kube-master", "etcd"], local.balancer)
    masters_without_etcd = concat(["kube-master"], local.balancer)
    etcd                 = ["etcd"]
    workers              = ["kube-minion"]
  }
  machines = merge([for kind, m in var.machines : {
    for name, address in m.addresses : name => merge(m, {
      kind    = kind
      roles   = local.roles[kind]
      address = address
      # A machine that only runs etcd has no containers.
      container_disk_gib = kind == "etcd" ? 0 : m.container_disk_gib
    })
  }]...)
  template = data.vsphere_virtual_machine.template

  # cloud-init sets the address too, since vSphere's own customisation would compete with it.
  metadata = { for name, m in local.machines : name => {
    instance-id      = name
    local-hostname   = name
    public-keys-data = join("\n", var.ssh_keys)
    # Any user of the machine could else read the token.
    redact = ["userdata"]
    network = {
      version = 2
      ethernets = { (var.network.interface) = {
        addresses   = ["${m.address}/${split("/", var.network.cidr)[1]}"]
        routes      = [{ to = "0.0.0.0/0", via = var.network.gateway }]
        nameservers = { addresses = var.network.dns_servers }
      } }
    }
  } }
}

data "vsphere_datacenter" "this" {
  name = var.datacenter
}

data "vsphere_resource_pool" "this" {
  name          = var.resource_pool
  datacenter_id = data.vsphere_datacenter.this.id
}

data "vsphere_datastore" "this" {
  name          = var.datastore
  datacenter_id = data.vsphere_datacenter.this.id
}

data "vsphere_network" "this" {
  name          = var.network.name
  datacenter_id = data.vsphere_datacenter.this.id
}

data "vsphere_virtual_machine" "template" {
  name          = var.template
  datacenter_id = data.vsphere_datacenter.this.id
}

resource "vsphere_virtual_machine" "machine" {
  for_each         = local.machines
  name             = each.key
  folder           = var.folder
  resource_pool_id = data.vsphere_resource_pool.this.id
  datastore_id     = data.vsphere_datastore.this.id
  num_cpus         = each.value.cpus
  memory           = each.value.memory_mib
  guest_id         = local.template.guest_id
  firmware         = local.template.firmware
  scsi_type        = local.template.scsi_type
  # It gives each disk a lasting name in /dev/disk/by-id, which vSphere's CSI driver needs too.
  enable_disk_uuid = true

  clone {
    template_uuid = local.template.id
  }

  network_interface {
    network_id = data.vsphere_network.this.id
  }

  disk {
    label            = "system"
    size             = local.template.disks[0].size
    thin_provisioned = local.template.disks[0].thin_provisioned
    eagerly_scrub    = local.template.disks[0].eagerly_scrub
  }

  dynamic "disk" {
    for_each = each.value.container_disk_gib > 0 ? [each.value.container_disk_gib] : []
    content {
      label       = "containers"
      size        = disk.value
      unit_number = 1
    }
  }

  extra_config = merge(
    {
      "guestinfo.metadata"          = base64encode(jsonencode(local.metadata[each.key]))
      "guestinfo.metadata.encoding" = "base64"
      "guestinfo.userdata"          = base64encode(lookup(var.user_data, each.value.kind, "#cloud-config\n{}\n"))
      "guestinfo.userdata.encoding" = "base64"
      # "hkmaster inventory import" reads these.
      hakube_roles   = join(",", each.value.roles)
      hakube_address = each.value.address
    },
    var.ssh_user == null ? {} : { ssh_user = var.ssh_user },
  )

  lifecycle {
    # These are for new machines only. A new token or template would else restart or replace every
    # etcd member at once, and the volumes that Kubernetes attaches would be taken off.
    ignore_changes = [extra_config, clone, disk, guest_id, firmware, scsi_type]
    precondition {
      condition     = length(local.template.disks) == 1
      error_message = "The template must have exactly one disk."
    }
  }
}
