name: Checks

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      hana-express:
        description: Also run the suite against SAP HANA Express, accepting SAP's licence for its image
        type: boolean
        default: false

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    env:
      CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - uses: actions/cache@v4
        with:
          path: ~/.cache/n8n-nodes-sap-hana
          key: n8n-${{ hashFiles('scripts/n8n/host/package-lock.json') }}
      - run: |
          sudo apt-get update
          sudo DEBIAN_FRONTEND=noninteractive apt-get install -y postgresql redis-server krb5-kdc krb5-admin-server krb5-user
      - run: .ci/run

  # NOT YET RUN. Expect to adjust it, and see docs/internals/assumptions.md for what a first run would settle.
  hana-express:
    name: SAP HANA Express (not yet run)
    if: inputs.hana-express
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - name: Start SAP HANA Express
        run: |
          password="Hx1$(openssl rand -hex 12)"
          echo "::add-mask::$password"
          sudo install -d -o 12000 -g 79 /mnt/hxe
          echo "{\"master_password\":\"$password\"}" | sudo install -m 600 -o 12000 -g 79 /dev/stdin /mnt/hxe/password.json
          docker run -d --name hxe -h hxehost -p 127.0.0.1:39041:39041 -v /mnt/hxe:/hana/mounts \
            --ulimit nofile=1048576:1048576 --sysctl kernel.shmmax=1073741824 --sysctl kernel.shmall=8388608 \
            --sysctl net.ipv4.ip_local_port_range='40000 60999' \
            saplabs/hanaexpress:latest --passwords-url file:///hana/mounts/password.json --agree-to-sap-license
          timeout 1800 sh -c 'until docker logs hxe 2>&1 | grep -q "Startup finished"; do sleep 10; done'
          echo "HANA_TEST_URL=hana://SYSTEM:$password@127.0.0.1:39041" >> "$GITHUB_ENV"
      - run: npm test -- test/nodes
