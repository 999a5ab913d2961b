# Copy this to .github/workflows/curvehouse.yml in the benchmark's repository.
#
# Variables: CURVEHOUSE_URL, the server's address; CURVEHOUSE_SOURCE, the
#            OWNER/NAME of your copy of Curvehouse, which the gate builds.
# Secrets:   CURVEHOUSE_DISPATCH_TOKEN and CURVEHOUSE_ADMIN_TOKEN, as the server has them.
#
# To send a dispatch, call it from a job of another workflow, such as merge-ingest.yml:
#
#   tell-curvehouse:
#     needs: ingest
#     uses: ./.github/workflows/curvehouse.yml
#     secrets: inherit
#     with:
#       event-type: ingest-results
#       run-id: ${{ github.run_id }}
#
# The gate posts the status curvehouse/review on each commit that was swept:
# the review's decision, which passes only when it is ready.
# Do not make it a required check: a pull request with no sweep never gets it,
# and could not be merged.
name: Curvehouse

on:
  workflow_call:
    inputs:
      event-type:
        description: ingest-results, ingest-agentic-results or stage-results
        type: string
        required: true
      run-id:
        description: The run that has the results, or the merge's own run, whose log names it
        type: string
        required: true
      run-attempt:
        description: For stage-results, the attempt that was reviewed. No other is staged
        type: string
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
          ATTEMPT: ${{ inputs.run-attempt }}
          PR: ${{ inputs.pr-number }}
          COMMENT: ${{ github.event.comment.id }}
        run: |
          jq -n '{event_type: env.TYPE, client_payload: {
            "ingest-results": {"source-run-id": env.RUN, "merge-run-id": env.GITHUB_RUN_ID},
            "ingest-agentic-results": {"source-run-id": env.RUN, "merge-run-id": env.GITHUB_RUN_ID, "database-target": "production"},
            "stage-results": {"source-repository": env.GITHUB_REPOSITORY, "pr-number": env.PR, "run-id": env.RUN,
                              "run-attempt": env.ATTEMPT, "requested-by": env.GITHUB_ACTOR, "comment-id": env.COMMENT}
          }[env.TYPE]}' |
            curl --silent --show-error --fail-with-body --retry 5 --json @- \
              --header "Authorization: Bearer $TOKEN" "$URL/api/v1/dispatches"

  # This runs from the default branch and checks out nothing of the pull
  # request, so its author cannot reach the admin token.
  gate:
    if: >-
      inputs.event-type == '' && github.event.workflow_run.event == 'pull_request' &&
      github.event.workflow_run.conclusion != 'skipped'
    runs-on: ubuntu-latest
    permissions:
      actions: read
      contents: read
      statuses: write
    timeout-minutes: 20
    env:
      CURVEHOUSE_SERVER: ${{ vars.CURVEHOUSE_URL }}
      RUN: ${{ github.event.workflow_run.id }}
    steps:
      # An unrelated label, [skip-sweep] or /use gives a run that sweeps nothing.
      # Its status would overwrite that of the commit's real sweep.
      - name: Pass over a skipped sweep
        id: sweep
        shell: bash
        env:
          TOKEN: ${{ github.token }}
        run: |
          curl --silent --show-error --fail --location --retry 5 --header "Authorization: Bearer $TOKEN" \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/runs/$RUN/jobs?per_page=100" |
            jq --raw-output '.jobs | "skipped=\(
              length > 0 and all(.conclusion == "skipped") or
              any(.name == "setup" and .conclusion == "skipped") and all(.conclusion == "skipped" or .conclusion == "success")
            )"' >> "$GITHUB_OUTPUT"
      - if: steps.sweep.outputs.skipped != 'true'
        uses: actions/checkout@v5
        with:
          repository: ${{ vars.CURVEHOUSE_SOURCE }}
          persist-credentials: false
      - if: steps.sweep.outputs.skipped != 'true'
        uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - name: Build Curvehouse
        if: steps.sweep.outputs.skipped != 'true'
        run: go install ./cmd/curvehouse
      - name: Review the sweep
        if: steps.sweep.outputs.skipped != 'true'
        shell: bash
        env:
          CURVEHOUSE_ADMIN_TOKEN: ${{ secrets.CURVEHOUSE_ADMIN_TOKEN }}
        # The server may hold the run as it was while in progress, so fetch it first.
        run: |
          curvehouse ingest "$RUN"
          curvehouse review "$RUN" --format json > review.json
          jq --join-output 'if .decision == "ready" and .verdict == "no_results" and (.evals_only | not)
                            then .summary else .headline end' review.json > headline.txt
          # To let a run through that only wants a look, leave out look.
          fail_on=blocked,look
          # Only an evals-only sweep may have no curves.
          if ! jq --exit-status .evals_only review.json > /dev/null; then
            fail_on=$fail_on,no_results
          fi
          curvehouse review "$RUN" --format markdown --fail-on "$fail_on" >> "$GITHUB_STEP_SUMMARY"
      - name: Report on the pull request's commit
        if: ${{ !cancelled() && steps.sweep.outputs.skipped != 'true' }}
        shell: bash
        env:
          TOKEN: ${{ github.token }}
          SHA: ${{ github.event.workflow_run.head_sha }}
          STATE: ${{ job.status }}
        run: |
          touch headline.txt
          jq -n --rawfile headline headline.txt '{context: "curvehouse/review", state: env.STATE, description: $headline[:140],
                                                 target_url: "\(env.CURVEHOUSE_SERVER)/runs/\(env.RUN)"}' |
            curl --silent --show-error --fail-with-body --location --retry 5 --json @- \
              --header "Authorization: Bearer $TOKEN" "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/statuses/$SHA"
