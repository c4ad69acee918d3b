version: 2
project_name: spoor

before:
  hooks:
    - scripts/completions

builds:
  - main: ./cmd/spoor
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X spoor/internal/cli.release={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [LICENSE, README.md, docs, { src: bin/completions/*, dst: completions }]
    format_overrides:
      - { goos: windows, formats: [zip] }

nfpms:
  - formats: [deb]
    maintainer: The Spoor project
    description: An agent gateway whose answers come with proof
    license: Apache-2.0
    section: devel
    contents:
      - { src: bin/completions/spoor.bash, dst: /usr/share/bash-completion/completions/spoor }
      - { src: bin/completions/spoor.zsh, dst: /usr/share/zsh/vendor-completions/_spoor }
      - { src: bin/completions/spoor.fish, dst: /usr/share/fish/vendor_completions.d/spoor.fish }
      - { src: LICENSE, dst: /usr/share/doc/spoor/copyright }
      - { src: README.md, dst: /usr/share/doc/spoor/README.md }
      - { src: docs, dst: /usr/share/doc/spoor/docs, type: tree }

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "0.1.0-dev.{{ .ShortCommit }}"

changelog:
  disable: true
