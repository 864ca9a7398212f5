variable "machines" {
  description = "By kind: each machine's name and IPv4 address, and their size. A name is also the minion's id, and the Node's name. With container_disk_gib = 0 there is no second disk."
  type = map(object({
    addresses          = map(string)
    cpus               = optional(number, 2)
    memory_mib         = optional(number, 4096)
    container_disk_gib = optional(number, 50)
  }))
  validation {
    condition     = alltrue([for kind in keys(var.machines) : contains(["masters", "masters_without_etcd", "etcd", "workers"], kind)])
    error_message = "The kinds are masters, masters_without_etcd, etcd and workers."
  }
  validation {
    condition     = try(length(var.machines.masters.addresses), 0) + try(length(var.machines.masters_without_etcd.addresses), 0) > 0
    error_message = "A cluster needs a master."
  }
  validation {
    condition     = (try(length(var.machines.masters.addresses), 0) + try(length(var.machines.etcd.addresses), 0)) % 2 == 1
    error_message = "masters and etcd are etcd's members, and together must be odd in number."
  }
  validation {
    condition     = alltrue([for name in flatten([for m in var.machines : keys(m.addresses)]) : can(regex("^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$", name))])
    error_message = "A machine's name has up to 63 lower-case letters, digits and dashes."
  }
  validation {
    condition = alltrue([for list in [
      flatten([for m in var.machines : keys(m.addresses)]),
      compact(flatten([var.network.gateway, var.virtual_address, [for m in var.machines : values(m.addresses)]])),
    ] : length(list) == length(distinct(list))])
    error_message = "A name or an address is used twice, or is the gateway or the virtual address."
  }
  validation {
    condition = alltrue([
      for address in flatten([for m in var.machines : values(m.addresses)]) :
      try(cidrsubnet("${address}/${split("/", var.network.cidr)[1]}", 0, 0) == cidrsubnet(var.network.cidr, 0, 0), false)
    ])
    error_message = "Every address must lie in network.cidr, and have no prefix length."
  }
}

variable "user_data" {
  description = "By kind: what \"hkmaster token create --cloud-init --roles ...\" prints. Leave it out to enrol with \"hkmaster minion deploy\"."
  type        = map(string)
  default     = {}
  nullable    = false
  sensitive   = true
  validation {
    condition     = length(var.user_data) == 0 || alltrue([for kind, m in var.machines : length(m.addresses) == 0 || can(regex("^#", var.user_data[kind]))])
    error_message = "Each kind that has machines needs the text that \"hkmaster token create --cloud-init\" prints: not a bare token, nor a file's name."
  }
}

variable "network" {
  description = "The port group's name, its IPv4 network, and what the template's system calls its network interface."
  type = object({
    name        = string
    cidr        = string
    gateway     = string
    dns_servers = list(string)
    interface   = optional(string, "ens192")
  })
  validation {
    condition     = can(cidrnetmask(var.network.cidr)) && can(cidrnetmask("${var.network.gateway}/32"))
    error_message = "cidr must be an IPv4 network, such as 192.0.2.0/24, and gateway an address."
  }
}

variable "virtual_address" {
  description = "A free address on that network, to move between the masters, which then need the role lb."
  type        = string
  default     = null
}

variable "datacenter" {
  description = "The datacenter's name."
  type        = string
}

variable "resource_pool" {
  description = "The resource pool's name or path. That of a whole cluster is CLUSTER/Resources."
  type        = string
}

variable "datastore" {
  description = "The datastore's name."
  type        = string
}

variable "folder" {
  description = "A folder for the machines, which must exist."
  type        = string
  default     = null
}

variable "template" {
  description = "The name of a Linux template with one SCSI disk, systemd, open-vm-tools, and cloud-init 21.3 or later."
  type        = string
}

variable "ssh_keys" {
  description = "Public keys for the template's default user."
  type        = list(string)
  default     = []
}

variable "ssh_user" {
  description = "That user, for \"hkmaster inventory import\"."
  type        = string
  default     = null
}
