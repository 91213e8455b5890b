# Copy to .github/workflows/. docs/gate.md says how to make the baseline.
name: Nightly agent gate

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: milepost-nightly

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - name: Install Milepost
        env:
          SOURCE: ${{ vars.MILEPOST_SOURCE }} # git+URL@COMMIT of your copy
        run: pip install "$SOURCE"

      - name: Fetch the earlier nights
        uses: actions/cache/restore@v4
        with:
          path: nights
          key: nights-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nights-

      # Status 3 is a run with errors, or one that a limit paused. The gate judges whether that matters.
      - name: Run the suite
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          milepost run nightly --agent ours=agent.toml --sandbox docker --jobs 8 \
            --max-cost 600 --max-seconds 18000 --out tonight || test $? -eq 3

      - name: Gate
        run: milepost gate tonight --baseline baseline --junit report/gate.xml --markdown "$GITHUB_STEP_SUMMARY"

      - name: Report on the last thirty nights
        if: ${{ !cancelled() && hashFiles('tonight/records.jsonl') != '' }}
        run: |
          night="nights/$(date -u +%Y-%m-%d-%H%M%S)"
          mkdir -p "$night"
          cp tonight/run.json tonight/records.jsonl "$night"
          printf '%s\n' nights/* | head -n -30 | xargs -r rm -r
          milepost report nights/* --public --out report/nights
          milepost report tonight --public --out report/tonight

      - name: Keep the nights
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: nights
          key: nights-${{ github.run_id }}-${{ github.run_attempt }}

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: milepost-report
          path: report
