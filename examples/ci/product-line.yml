# A GitHub Actions workflow. It builds one suite, runs a job for each of its products and shards, and makes one report.
# Set SPEC and SUITE, put your own adapter after `--`, and set SPLC_SOURCE to where you keep splc.
name: Product line
on: [push, pull_request]

permissions:
  contents: read

env:
  SPLC_SOURCE: .
  SPEC: examples/turnstile/turnstile.spl
  SUITE: Smoke
  # The most shards for one product.
  SHARDS: 2

jobs:
  plan:
    runs-on: ubuntu-latest
    outputs:
      jobs: ${{ steps.matrix.outputs.jobs }}
    steps:
      - uses: actions/checkout@v4
      - run: cargo install --locked --path "$SPLC_SOURCE" --root plan
      - name: Build the suite
        run: |
          plan/bin/splc check --deny-warnings "$SPEC"
          plan/bin/splc build "$SPEC" --suite "$SUITE" --json > plan/suite.json
      # A product gets no more shards than it has tests, since a run without tests fails.
      - name: List the jobs
        id: matrix
        run: |
          jobs=$(jq -c --argjson most "$SHARDS" '[
            [.tests[].products[]] | group_by(.)[] | .[0] as $product | ([length, $most] | min) as $shards
            | range(1; $shards + 1) | {product: $product, shard: "\(.)/\($shards)"}
          ]' plan/suite.json)
          echo "jobs=$jobs" >> "$GITHUB_OUTPUT"
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: plan

  test:
    needs: plan
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.plan.outputs.jobs) }}
    env:
      PRODUCT: ${{ matrix.product }}
      SHARD: ${{ matrix.shard }}
      JOB: ${{ strategy.job-index }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: plan
          path: plan
      - name: List the features to build the product with
        run: jq -r '.products[] | select(.name == env.PRODUCT) | .features[]' plan/suite.json
      - name: Run the tests
        run: |
          chmod +x plan/bin/splc
          plan/bin/splc run "$SPEC" --tests plan/suite.json --product "$PRODUCT" --shard "$SHARD" --json \
            -- plan/bin/splc simulate "$SPEC" > "results-$JOB.json"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ strategy.job-index }}
          path: results-*.json

  report:
    needs: [plan, test]
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
      - name: Make the report
        run: |
          chmod +x plan/bin/splc
          plan/bin/splc report "$SPEC" results-*/*.json -o report.html
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: report.html
