# "package" runs nfpm with this file, in a folder that it has filled.
name: ${PROGRAM}
description: ${DESCRIPTION}
version: ${PACKAGE_VERSION}
version_schema: none
release: "1"
arch: ${ARCH}
platform: linux
section: admin
priority: optional
maintainer: The hakube project
recommends:
  - ca-certificates
contents:
  - src: root/usr/
    dst: /usr
scripts:
  postinstall: after_install
  preremove: before_remove
rpm:
  buildhost: hakube
