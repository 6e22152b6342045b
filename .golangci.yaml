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
        # Each of these holds all but the layers above, so a new package counts among the parts until it is named here.
        below-the-command-line:
          files:
            ["**/internal/**", "!$test", "!**/internal/fake/**", "!**/internal/cli/**"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/cli, desc: only the programs import it}
        below-the-commands:
          files:
            ["**/internal/**", "!$test", "!**/internal/fake/**", "!**/internal/cli/**",
             "!**/internal/{demo,doctor,setup,chat}/**"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/daemon, desc: only the command line and its commands import it}
            - {pkg: github.com/openswarm/openswarm/internal/demo, desc: only the command line and its commands import it}
            - {pkg: github.com/openswarm/openswarm/internal/doctor, desc: only the command line and its commands import it}
            - {pkg: github.com/openswarm/openswarm/internal/setup, desc: only the command line and its commands import it}
            - {pkg: github.com/openswarm/openswarm/internal/chat$, desc: only the command line and its commands import it}
            - {pkg: github.com/openswarm/openswarm/internal/chat/, desc: only the command line and its commands import it}
        below-the-wiring:
          files:
            ["**/internal/**", "!$test", "!**/internal/fake/**", "!**/internal/cli/**",
             "!**/internal/{demo,doctor,setup,chat}/**", "!**/internal/{daemon,builtin}/**"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/web$, desc: only the wiring imports the faces that the daemon serves}
            - {pkg: github.com/openswarm/openswarm/internal/mcpserver, desc: only the wiring imports the faces that the daemon serves}
        below-the-adapters:
          files:
            ["**/internal/**", "!$test", "!**/internal/fake/**", "!**/internal/cli/**",
             "!**/internal/{demo,doctor,setup,chat}/**", "!**/internal/{daemon,builtin}/**", "!**/internal/integration/**",
             "!**/internal/{tracker,codehost,forge,notify}/*/*", "!**/internal/chatops/discord/**"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/integration, desc: only the adapters and the wiring import it}
            - {pkg: github.com/openswarm/openswarm/internal/chatops/bot, desc: only the adapters and the wiring import it}
        below-the-faces:
          files:
            ["**/internal/**", "!$test", "!**/internal/fake/**", "!**/internal/cli/**",
             "!**/internal/{demo,doctor,setup,chat}/**", "!**/internal/{daemon,builtin}/**", "!**/internal/integration/**",
             "!**/internal/{tracker,codehost,forge,notify}/*/*", "!**/internal/chatops/discord/**",
             "!**/internal/{web,mcpserver,chatops/bot}/**", "!**/internal/control/**"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/control, desc: only the faces and the wiring import control}
        below-the-node:
          files:
            ["**/internal/**", "!$test", "!**/internal/fake/**", "!**/internal/cli/**",
             "!**/internal/{demo,doctor,setup,chat}/**", "!**/internal/{daemon,builtin}/**", "!**/internal/integration/**",
             "!**/internal/{tracker,codehost,forge,notify}/*/*", "!**/internal/chatops/discord/**",
             "!**/internal/{web,mcpserver,chatops/bot}/**",
             "!**/internal/{control,node,tracker,prwatch,inbound,notify,dbcopy,relocate}/**"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/node, desc: imports point down the map in docs/architecture.md}
            - {pkg: github.com/openswarm/openswarm/internal/tracker, desc: imports point down the map in docs/architecture.md}
            - {pkg: github.com/openswarm/openswarm/internal/prwatch, desc: imports point down the map in docs/architecture.md}
            - {pkg: github.com/openswarm/openswarm/internal/inbound, desc: imports point down the map in docs/architecture.md}
            - {pkg: github.com/openswarm/openswarm/internal/notify, desc: imports point down the map in docs/architecture.md}
            - {pkg: github.com/openswarm/openswarm/internal/dbcopy, desc: imports point down the map in docs/architecture.md}
            - {pkg: github.com/openswarm/openswarm/internal/relocate, desc: imports point down the map in docs/architecture.md}
        below-the-kinds:
          files:
            ["**/internal/**", "!$test", "!**/internal/fake/**", "!**/internal/cli/**",
             "!**/internal/{demo,doctor,setup,chat}/**", "!**/internal/{daemon,builtin}/**", "!**/internal/integration/**",
             "!**/internal/{tracker,codehost,forge,notify}/*/*", "!**/internal/chatops/discord/**",
             "!**/internal/{web,mcpserver,chatops/bot}/**",
             "!**/internal/{control,node,tracker,prwatch,inbound,notify,dbcopy,relocate}/**",
             "!**/internal/{kind,repowork,publisher}/**", "!**/internal/gate/*/*"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/kind, desc: the engine drives any kind}
            - {pkg: github.com/openswarm/openswarm/internal/repowork, desc: the engine drives any kind}
            - {pkg: github.com/openswarm/openswarm/internal/publisher, desc: the engine drives any kind}
            - {pkg: github.com/openswarm/openswarm/internal/gate/, desc: the engine drives any kind}
        below-the-engine:
          files:
            ["**/internal/**", "!$test", "!**/internal/fake/**", "!**/internal/cli/**",
             "!**/internal/{demo,doctor,setup,chat}/**", "!**/internal/{daemon,builtin}/**", "!**/internal/integration/**",
             "!**/internal/{tracker,codehost,forge,notify}/*/*", "!**/internal/chatops/discord/**",
             "!**/internal/{web,mcpserver,chatops/bot}/**",
             "!**/internal/{control,node,tracker,prwatch,inbound,notify,dbcopy,relocate}/**",
             "!**/internal/{kind,repowork,publisher}/**", "!**/internal/gate/*/*",
             "!**/internal/{engine,outbox,janitor,agentexec,budget,recipeexec}/**"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/engine, desc: the engine drives flows and parts and not the reverse}
            - {pkg: github.com/openswarm/openswarm/internal/outbox, desc: the engine drives flows and parts and not the reverse}
            - {pkg: github.com/openswarm/openswarm/internal/janitor, desc: the engine drives flows and parts and not the reverse}
            - {pkg: github.com/openswarm/openswarm/internal/agentexec, desc: the engine drives flows and parts and not the reverse}
            - {pkg: github.com/openswarm/openswarm/internal/budget, desc: the engine drives flows and parts and not the reverse}
            - {pkg: github.com/openswarm/openswarm/internal/recipeexec, desc: the engine drives flows and parts and not the reverse}
        below-the-flows:
          files:
            ["**/internal/**", "!$test", "!**/internal/fake/**", "!**/internal/cli/**",
             "!**/internal/{demo,doctor,setup,chat}/**", "!**/internal/{daemon,builtin}/**", "!**/internal/integration/**",
             "!**/internal/{tracker,codehost,forge,notify}/*/*", "!**/internal/chatops/discord/**",
             "!**/internal/{web,mcpserver,chatops/bot}/**",
             "!**/internal/{control,node,tracker,prwatch,inbound,notify,dbcopy,relocate}/**",
             "!**/internal/{kind,repowork,publisher}/**", "!**/internal/gate/*/*",
             "!**/internal/{engine,outbox,janitor,agentexec,budget,recipeexec}/**", "!**/internal/{workflow,operation}/**"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/workflow, desc: flows use the parts and not the reverse}
            - {pkg: github.com/openswarm/openswarm/internal/operation, desc: flows use the parts and not the reverse}
            - {pkg: github.com/openswarm/openswarm/pkg/pipeline, desc: flows use the parts and not the reverse}
        engine:
          files:
            ["**/internal/{engine,outbox,janitor,agentexec,budget,recipeexec}/**", "!$test"]
          deny:
            - {pkg: github.com/openswarm/openswarm/pkg/pipeline, desc: the engine drives any flow}
            - {pkg: github.com/openswarm/openswarm/internal/workflow$, desc: the engine drives any flow}
            - {pkg: github.com/openswarm/openswarm/internal/operation, desc: the engine drives any flow}
        inner-flows:
          files:
            ["**/internal/workflow/**", "**/internal/operation/**", "!$test"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/store, desc: a flow knows no SQL}
            - {pkg: database/sql, desc: a flow knows no SQL}
        rules:
          list-mode: lax
          files: ["**/pkg/runner/**", "**/pkg/ratelimit/**", "!$test"]
          allow:
            - github.com/openswarm/openswarm/pkg/ratelimit
            - github.com/openswarm/openswarm/pkg/task
            - github.com/openswarm/openswarm/pkg/timezone
          deny:
            - {pkg: github.com/openswarm/openswarm, desc: the rules know only the vocabulary}
        clients:
          files: ["**/pkg/linear/**", "**/pkg/discord/**", "!$test"]
          deny:
            - {pkg: github.com/openswarm/openswarm/pkg/pipeline, desc: flows use the parts and not the reverse}
        # An adapter is any package below a seam. The few that are none are allowed by name.
        adapters:
          list-mode: lax
          files: ["!$test", "!**/internal/builtin/**", "!**/internal/forge/*/*.go"]
          allow:
            - github.com/openswarm/openswarm/internal/chatops/bot
            - github.com/openswarm/openswarm/internal/chatops/inbox
            - github.com/openswarm/openswarm/internal/runtimes/harness
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/chatops/, desc: only builtin imports an adapter}
            - {pkg: github.com/openswarm/openswarm/internal/codehost/, desc: only builtin imports an adapter}
            - {pkg: github.com/openswarm/openswarm/internal/notify/, desc: only builtin imports an adapter}
            - {pkg: github.com/openswarm/openswarm/internal/runtimes/, desc: only builtin imports an adapter}
            - {pkg: github.com/openswarm/openswarm/internal/tracker/, desc: only builtin imports an adapter}
        # A forge is both a tracker and a code host. Its package has the Spec, and the client that its two adapters share.
        forges:
          files:
            ["!$test", "!**/internal/builtin/**", "!**/internal/forge/**", "!**/internal/codehost/*/*.go", "!**/internal/tracker/*/*.go"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/forge/, desc: only builtin imports an adapter}
        the-list:
          files: ["!$test", "!**/internal/cli/**", "!**/internal/fake/**"]
          deny:
            - {pkg: github.com/openswarm/openswarm/internal/builtin, desc: the command line hands the list down}
        terminal-libraries:
          files: ["!$test", "!**/internal/chat/{screen,styled}/**"]
          deny:
            - {pkg: charm.land/, desc: text reaches the chat's terminal only as the inert rows of chat/styled}
        start-up:
          files: ["!$test"]
          deny:
            - {pkg: charm.land/glamour, desc: every command and the daemon would pay for its start-up; see docs/performance.md}
            - {pkg: github.com/alecthomas/chroma, desc: every command and the daemon would pay for its start-up; see docs/performance.md}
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
        - {pattern: '^store\.(All|One|OrZero|Single|SingleJSON|Millis|JSON|Tx\.(Exec|Next))$', msg: queries belong below internal/store}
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
      - {path: internal/store/, linters: [forbidigo], text: queries belong below}

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/openswarm/openswarm]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
