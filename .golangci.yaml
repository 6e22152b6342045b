version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - forbidigo
    - gochecknoinits
    - gocognit
    - gocritic
    - godot
    - gosec
    - intrange
    - misspell
    - modernize
    - nilerr
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    depguard:
      rules:
        public-packages:
          files: ["**/pkg/**", "!$test"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal, desc: pkg declares the small interfaces that it needs}
        vocabulary:
          files: ["**/pkg/task/**", "**/pkg/agent/**", "!$test"]
          deny:
            - {pkg: github.com/openswarm/openswarm, desc: the vocabulary imports nothing of ours}
        flows:
          list-mode: strict
          files: ["**/pkg/flow/**", "**/pkg/pipeline/**", "!$test"]
          allow:
            - $gostd
            - github.com/openswarm/openswarm/pkg/agent
            - github.com/openswarm/openswarm/pkg/flow
            - github.com/openswarm/openswarm/pkg/task
          deny:
            - {pkg: database/sql, desc: a flow knows no SQL}
        below-the-faces:
          files: ["**/internal/engine/**", "**/internal/control/**", "**/internal/store/**", "**/internal/tracker/**", "!$test"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/bot, desc: faces depend on control and not the reverse}
            - {pkg: github.com/openswarm/openswarm/internal/cli, desc: faces depend on control and not the reverse}
            - {pkg: github.com/openswarm/openswarm/internal/web$, desc: faces depend on control and not the reverse}
            - {pkg: github.com/openswarm/openswarm/internal/daemon, desc: wiring depends on everything else}
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/control, desc: control depends on the engine}
            - {pkg: github.com/openswarm/openswarm/pkg/pipeline, desc: the engine drives any flow}
            - {pkg: github.com/openswarm/openswarm/internal/workflow$, desc: the engine drives any flow}
        workflows:
          files: ["**/internal/workflow/**", "!$test"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/store, desc: a flow knows no SQL}
            - {pkg: github.com/openswarm/openswarm/internal/engine, desc: the engine drives flows and not the reverse}
        fakes:
          files: ["!$test", "!**/internal/fake/**"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/fake, desc: fakes are for tests only}
    errcheck:
      exclude-functions:
        - (*github.com/gofrs/flock.Flock).Close # the lock is released whatever it returns
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^(exec\.(Command|CommandContext|Cmd)|os\.StartProcess|syscall\.ForkExec)$', msg: start processes through internal/proc}
    gocognit:
      min-complexity: 25
    gosec:
      excludes:
        - G304 # reading the files that the user names is this program's job
        - G703 # likewise for writing under the data directory
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: '_test\.go|internal/fake/', linters: [gosec, forbidigo, gocognit]} # tests start processes and write scripts
      - {source: 'forEach\w*\(t, func', linters: [thelper]} # these are subtests, not helpers
      - {path: internal/proc/, linters: [forbidigo]}

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/openswarm/openswarm]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
