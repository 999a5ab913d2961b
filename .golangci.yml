version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: error-return
        - name: indent-error-flow
        - name: receiver-naming
        - name: var-naming
    # The directions that imports may take.
    depguard:
      rules:
        pure:
          files: ["**/store/result/**", "**/store/catalog/**", "**/store/curve/**", "**/store/review/**", "**/ingest/artifact/**", "**/ingest/internal/corrections/**"]
          deny:
            - { pkg: database/sql, desc: "knows nothing of the database" }
            - { pkg: net/http, desc: "knows nothing of HTTP" }
            - { pkg: github.com/curvehouse/curvehouse/store$, desc: "must test without cgo" }
            - { pkg: github.com/curvehouse/curvehouse/ingest/github, desc: "knows nothing of GitHub" }
        views:
          files: ["**/views/**"]
          deny:
            - { pkg: github.com/curvehouse/curvehouse/store$, desc: "views draw typed page structs" }
            - { pkg: github.com/curvehouse/curvehouse/ingest, desc: "views draw typed page structs" }
        echo:
          files: ["!**/server/**"]
          deny:
            - { pkg: github.com/labstack/echo, desc: "Echo stays inside server" }
        duckdb:
          files: ["!**/store/*.go"]
          deny:
            - { pkg: github.com/duckdb, desc: "all SQL is in store" }
        github:
          files: ["!**/ingest/github/**"]
          deny:
            - { pkg: github.com/google/go-github, desc: "there is one GitHub client" }
  exclusions:
    rules:
      # Closing a reader cannot lose data; writers are closed by hand and checked.
      - linters: [errcheck]
        source: 'defer .*\.Close\(\)'

formatters:
  enable: [gofmt]
