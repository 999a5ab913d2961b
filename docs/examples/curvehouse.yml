# Copy this to .github/workflows/curvehouse.yml in the benchmark's repository.
#
# Variables: CURVEHOUSE_URL, the server's address; CURVEHOUSE_SOURCE, the
#            OWNER/NAME of your copy of Curvehouse, which the gate builds.
# Secrets:   CURVEHOUSE_DISPATCH_TOKEN and CURVEHOUSE_ADMIN_TOKEN, as the server has them.
#
# To send a dispatch, call it from a job of another workflow:
#
#   trigger-ingest:
#     uses: ./.github/workflows/curvehouse.yml
#     secrets: inherit
#     with:
#       event-type: ingest-results
#       run-id: ${{ github.run_id }}
#
# To gate pull requests, make the status curvehouse/review a required check.
name: Curvehouse

on:
  workflow_call:
    inputs:
      event-type:
        description: ingest-results, ingest-agentic-results or stage-results
        type: string
        required: true
      run-id:
        description: The run that has the results; after a reuse, the pull request's
        type: string
        required: true
      pr-number:
        description: For stage-results, the pull request to reply on
        type: string
    secrets:
      CURVEHOUSE_DISPATCH_TOKEN:
        required: true
      CURVEHOUSE_ADMIN_TOKEN:
        required: false
  workflow_run:
    workflows: [Run Sweep] # the name in run-sweep.yml
    types: [completed]

jobs:
  dispatch:
    if: inputs.event-type != ''
    runs-on: ubuntu-latest
    permissions: {}
    timeout-minutes: 5
    steps:
      - name: Tell Curvehouse
        shell: bash
        env:
          URL: ${{ vars.CURVEHOUSE_URL }}
          TOKEN: ${{ secrets.CURVEHOUSE_DISPATCH_TOKEN }}
          TYPE: ${{ inputs.event-type }}
          RUN: ${{ inputs.run-id }}
          PR: ${{ inputs.pr-number }}
          COMMENT: ${{ github.event.comment.id }}
        run: |
          jq -n '{event_type: env.TYPE, client_payload: {
            "ingest-results": {"source-run-id": env.RUN, "merge-run-id": env.GITHUB_RUN_ID},
            "ingest-agentic-results": {"source-run-id": env.RUN, "merge-run-id": env.GITHUB_RUN_ID, "database-target": "production"},
            "stage-results": {"source-repository": env.GITHUB_REPOSITORY, "pr-number": env.PR, "run-id": env.RUN,
                              "requested-by": env.GITHUB_ACTOR, "comment-id": env.COMMENT}
          }[env.TYPE]}' |
            curl --silent --show-error --fail-with-body --retry 5 --json @- \
              --header "Authorization: Bearer $TOKEN" "$URL/api/v1/dispatches"

  # This runs from the default branch and checks out nothing of the pull
  # request, so its author cannot reach the admin token.
  gate:
    if: inputs.event-type == '' && github.event.workflow_run.event == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      statuses: write
    timeout-minutes: 20
    env:
      CURVEHOUSE_SERVER: ${{ vars.CURVEHOUSE_URL }}
      RUN: ${{ github.event.workflow_run.id }}
    steps:
      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.CURVEHOUSE_SOURCE }}
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go install ./cmd/curvehouse
      - name: Review the sweep
        shell: bash
        env:
          CURVEHOUSE_ADMIN_TOKEN: ${{ secrets.CURVEHOUSE_ADMIN_TOKEN }}
        # The server may hold the run as it was while in progress, so fetch it first.
        run: |
          curvehouse ingest "$RUN"
          curvehouse review "$RUN" --format markdown --fail-on worse,eval_failed,coverage >> "$GITHUB_STEP_SUMMARY"
      - name: Report on the pull request's commit
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          SHA: ${{ github.event.workflow_run.head_sha }}
          STATE: ${{ job.status }}
        run: |
          gh api "repos/$GITHUB_REPOSITORY/statuses/$SHA" --silent \
            -f context=curvehouse/review -f state="$STATE" -f target_url="$CURVEHOUSE_SERVER/runs/$RUN"
