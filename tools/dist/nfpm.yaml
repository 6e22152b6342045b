# tools/dist/pack sets the variables, and lays out dist/root.
name: openswarm
arch: ${ARCH}
version: ${VERSION}
version_schema: none
section: devel
maintainer: The OpenSwarm authors
license: MIT
description: |-
  Turns a backlog into reviewed, tested pull requests
  A daemon that has one coding agent write each change and another review it,
  runs the project's tests, and publishes only what has passed.
depends:
  - git
  - libc6 (>= ${GLIBC})
recommends: [bubblewrap, ca-certificates]
suggests: [git-lfs, postgresql-client]
scripts: {postinstall: tools/dist/postinst, postremove: tools/dist/postrm}
contents:
  - {src: dist/root/share/openswarm/apparmor/openswarm, dst: /usr/share/openswarm/apparmor/openswarm}
  - {src: dist/root/bin/*, dst: /usr/bin/}
  - {src: dist/root/share/doc/openswarm, dst: /usr/share/doc/openswarm, type: tree}
  - {src: LICENSE, dst: /usr/share/doc/openswarm/copyright, file_info: {mode: 0644}}
  - {src: dist/root/share/bash-completion/completions/openswarm, dst: /usr/share/bash-completion/completions/openswarm}
  - {src: dist/root/share/zsh/site-functions/_openswarm, dst: /usr/share/zsh/vendor-completions/_openswarm}
  - {src: dist/root/share/fish/vendor_completions.d/openswarm.fish, dst: /usr/share/fish/vendor_completions.d/openswarm.fish}
  - {src: dist/root/share/systemd/user/openswarm.service, dst: /usr/lib/systemd/user/openswarm.service}
  - {src: dist/root/lib/systemd/system/openswarm@.service, dst: /usr/lib/systemd/system/openswarm@.service}
