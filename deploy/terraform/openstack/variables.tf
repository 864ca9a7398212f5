variable "name" {
  description = "The start of every resource's name. A machine's name is its minion's id, and its Node's name."
  type        = string
  default     = "hakube"
  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{0,39}$", var.name))
    error_message = "Use up to 40 lower-case letters, digits and dashes, beginning with a letter."
  }
}

variable "machines" {
  description = "By kind: how many machines, how many of them get a floating address, their flavour, and the size of a boot volume if they are to have one."
  type = map(object({
    count        = number
    flavor       = string
    floating_ips = optional(number, 0)
    volume_gib   = optional(number)
  }))
  validation {
    condition     = alltrue([for kind in keys(var.machines) : contains(["masters", "masters_without_etcd", "etcd", "workers"], kind)])
    error_message = "The kinds are masters, masters_without_etcd, etcd and workers."
  }
  validation {
    condition     = alltrue([for m in var.machines : m.count == floor(m.count) && m.floating_ips == floor(m.floating_ips) && m.floating_ips >= 0 && m.floating_ips <= m.count])
    error_message = "count must be a whole number, and floating_ips one from 0 to count."
  }
  validation {
    condition     = try(var.machines.masters.count, 0) + try(var.machines.masters_without_etcd.count, 0) > 0
    error_message = "A cluster needs a master."
  }
  validation {
    condition     = (try(var.machines.masters.count, 0) + try(var.machines.etcd.count, 0)) % 2 == 1
    error_message = "masters and etcd are etcd's members, and together must be odd in number."
  }
}

variable "user_data" {
  description = "By kind: what \"hkmaster token create --cloud-init --roles ...\" prints. Leave it out to enrol with \"hkmaster minion deploy\"."
  type        = map(string)
  default     = {}
  nullable    = false
  sensitive   = true
  validation {
    condition     = length(var.user_data) == 0 || alltrue([for kind, m in var.machines : m.count == 0 || can(regex("^#", var.user_data[kind]))])
    error_message = "Each kind that has machines needs the text that \"hkmaster token create --cloud-init\" prints: not a bare token, nor a file's name."
  }
}

variable "image_id" {
  description = "A Linux image with systemd and cloud-init."
  type        = string
}

variable "network_id" {
  description = "A network from which hkmaster can be reached."
  type        = string
}

variable "subnet_id" {
  description = "An IPv4 subnet of that network."
  type        = string
}

variable "floating_ip_pool" {
  description = "The name of the external network that floating addresses come from."
  type        = string
  default     = null
  validation {
    condition     = var.floating_ip_pool != null || !try(var.virtual_address.floating_ip, false) && alltrue([for m in var.machines : m.floating_ips == 0])
    error_message = "Floating addresses need floating_ip_pool."
  }
}

variable "virtual_address" {
  description = "Set it, even to {}, for an address that moves between the masters, which then need the role lb. open_ports are further TCP ports on it, as for ingress."
  type = object({
    address     = optional(string)
    floating_ip = optional(bool, false)
    port        = optional(number, 8443)
    open_ports  = optional(set(number), [])
  })
  default = null
}

variable "allow" {
  description = "The IPv4 networks from which SSH, the API, the NodePorts and the virtual address's open_ports can be reached. By default there are none."
  type = object({
    ssh        = optional(set(string), [])
    api        = optional(set(string), [])
    node_ports = optional(set(string), [])
    open_ports = optional(set(string), [])
  })
  default  = {}
  nullable = false
  validation {
    condition     = alltrue([for cidr in flatten([for cidrs in var.allow : tolist(cidrs)]) : can(cidrnetmask(cidr))])
    error_message = "Give IPv4 networks, such as 192.0.2.0/24."
  }
}

variable "security_group_ids" {
  description = "Further security groups for every machine, as for a pod network of your own."
  type        = list(string)
  default     = []
}

variable "key_pair" {
  description = "The name of an SSH key pair."
  type        = string
  default     = null
}

variable "ssh_user" {
  description = "The image's user, for \"hkmaster inventory import\"."
  type        = string
  default     = null
}

variable "config_drive" {
  description = "Whether user data also comes on a drive, for networks with no metadata service."
  type        = bool
  default     = false
}
