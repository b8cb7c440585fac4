name: Coracle
description: Starts a small, real Kubernetes cluster on a Linux runner, and points kubectl at it.

inputs:
  config:
    description: The cluster's file. Without it, coracle.yaml in the workspace is read if there is one.
  name:
    description: The cluster's name. Its context is coracle-NAME.
  nodes:
    description: How many nodes run real containers.
  args:
    description: Further arguments of `coracle up`, one on each line. No shell reads them.

outputs:
  kubeconfig:
    description: The path of the administrator's kubeconfig, which later steps also have as KUBECONFIG.
    value: ${{ steps.up.outputs.kubeconfig }}

# An input reaches a script only as a variable, so that it stays text.
runs:
  using: composite
  steps:
    - name: Build Coracle, unless it came as a package
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        if [ ! -d dist/proto ]; then
          npm ci --include=dev --ignore-scripts --no-audit --no-fund
          npm run build
        fi

    - name: Put coracle on PATH
      shell: bash
      run: |
        # It keeps this Node.js, whichever one sudo or a later step would find.
        folder=$(mktemp -d "$RUNNER_TEMP/coracle.XXXXXX")
        node=$(node --print process.execPath)
        printf '#!/bin/bash\nexec %q %q "$@"\n' "$node" "$(realpath "$GITHUB_ACTION_PATH")/bin/coracle.js" >"$folder/coracle"
        chmod +x "$folder/coracle"
        echo "$folder" >>"$GITHUB_PATH"

    - name: Install the programs that are missing
      shell: bash
      run: coracle setup

    - name: Start the cluster
      id: up
      shell: bash
      env:
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_NAME: ${{ inputs.name }}
        INPUT_NODES: ${{ inputs.nodes }}
        INPUT_ARGS: ${{ inputs.args }}
      run: |
        up=(coracle up ${INPUT_CONFIG:+"--config=$INPUT_CONFIG"} ${INPUT_NAME:+"--name=$INPUT_NAME"} ${INPUT_NODES:+"--nodes=$INPUT_NODES"})
        while read -r line; do
          [ -z "$line" ] || up+=("$line")
        done <<<"$INPUT_ARGS"
        if [ "$EUID" != 0 ] && command -v sudo >/dev/null; then
          kept=XDG_STATE_HOME,CORACLE_DIR,CORACLE_START_TIMEOUT,CORACLE_ETCD_TIMEOUT,DOCKER_HOST
          kept+=,http_proxy,https_proxy,no_proxy,HTTP_PROXY,HTTPS_PROXY,NO_PROXY
          up=(sudo "--preserve-env=$kept" env "PATH=$PATH" "${up[@]}")
        fi
        "${up[@]}" | tee "$RUNNER_TEMP/coracle-up.log"

        # xargs takes off the quotes that the path has for a shell.
        kubeconfig=$(sed -n 's/^ *export KUBECONFIG=//p' "$RUNNER_TEMP/coracle-up.log" | tail -n 1 | xargs printf %s)
        test -r "$kubeconfig"
        echo "KUBECONFIG=$kubeconfig" >>"$GITHUB_ENV"
        echo "kubeconfig=$kubeconfig" >>"$GITHUB_OUTPUT"
