version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - errorlint
    - gocritic
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
  exclusions:
    # Generated code is the product, so it is held to the same rules.
    generated: disable
    rules:
      # Commands export only what kong needs.
      - path: ^cmd/fsm
        text: "exported: "
formatters:
  enable: [gofmt]
  exclusions:
    generated: disable
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
