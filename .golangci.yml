version: "2"

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, lll, misspell, nilerr, revive, rowserrcheck, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    lll: { line-length: 140, tab-width: 4 }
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
          files:
            - "**/store/{result,catalog,curve,review,diagnosis,signoff}/**"
            - "**/ingest/artifact/**"
            - "**/ingest/internal/{corrections,jobfiles,ledger}/**"
            - "**/server/internal/{link,lists,words}/**"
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
        query:
          files: ["**/server/internal/query/**"]
          deny:
            - { pkg: github.com/curvehouse/curvehouse/views, desc: "a result is the same in every format" }
            - { pkg: github.com/curvehouse/curvehouse/server/internal/page, desc: "a result is the same in every format" }
            - { pkg: github.com/curvehouse/curvehouse/server/internal/api, desc: "a result is the same in every format" }
            - { pkg: github.com/a-h/templ, desc: "a result is the same in every format" }
            - { pkg: github.com/curvehouse/curvehouse/ingest, desc: "a question only reads; see query.Files" }
            - { pkg: net/http, desc: "knows nothing of HTTP" }
        page:
          files: ["**/server/internal/page/**"]
          deny:
            - { pkg: github.com/curvehouse/curvehouse/store$, desc: "a page is a function of its result" }
            - { pkg: github.com/curvehouse/curvehouse/ingest, desc: "a page is a function of its result" }
            - { pkg: context, desc: "a page is a function of its result" }
            - { pkg: github.com/curvehouse/curvehouse/server/internal/api, desc: "pages and data both start from the result" }
            - { pkg: net/http, desc: "knows nothing of HTTP" }
        api:
          files: ["**/server/internal/{api,mcp}/**"]
          deny:
            - { pkg: github.com/curvehouse/curvehouse/server/internal/page, desc: "pages and data both start from the result" }
            - { pkg: github.com/curvehouse/curvehouse/views, desc: "pages and data both start from the result" }
        tools:
          files: ["**/server/internal/mcp/**"]
          deny:
            - { pkg: github.com/curvehouse/curvehouse/ingest, desc: "a tool only asks the questions of package query" }
            - { pkg: github.com/curvehouse/curvehouse/store$, desc: "a tool only asks the questions of package query" }
        jobs:
          files: ["**/ingest/internal/**"]
          deny:
            - { pkg: github.com/curvehouse/curvehouse/ingest$, desc: "the Ingester calls its jobs, never the other way" }
            - { pkg: github.com/curvehouse/curvehouse/server, desc: "ingestion knows nothing of pages" }
        replay:
          files: ["**/ingest/internal/{blobs,manifest,decode,journal,upkeep,arrival,imports,mirror}/**"]
          deny:
            - { pkg: github.com/curvehouse/curvehouse/ingest/github, desc: "works from the archive alone" }
            - { pkg: github.com/curvehouse/curvehouse/ingest/internal/fetch, desc: "works from the archive alone" }
        bookkeeping:
          files: ["**/ingest/internal/{queue,limits}/**"]
          deny:
            - { pkg: github.com/curvehouse/curvehouse/ingest/internal/journal, desc: "changes no run" }
        retry:
          files: ["!**/ingest/internal/retry/**"]
          deny:
            - { pkg: github.com/cenkalti/backoff, desc: "there is one retry helper" }
        cache:
          files: ["$all"]
          deny:
            - { pkg: github.com/hashicorp/golang-lru, desc: "otter is the one cache library" }
        echo:
          files: ["!**/server/*.go"]
          deny:
            - { pkg: github.com/labstack/echo, desc: "Echo stays in package server" }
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
