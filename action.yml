name: lockgate
description: Run the checks, scan the change for weakened tests and secrets, and prove that its tests notice it
branding: { icon: lock, color: blue }

inputs:
  command:
    description: "`verify` for the checks, the scan, the task lists and the proof; or `prove` for the proof alone, which needs no lockgate.toml"
    default: verify
  base:
    description: What the change goes into. By default the pull request's base branch, or else the default branch
    default: ""
  tasks:
    description: For `verify`, patterns of more task lists that must be closed, one a line
    default: ""
  working-directory:
    description: Where the repository is checked out
    default: .
  binary:
    description: A lockgate that is already installed. By default it is built from this action's source, and cached
    default: ""
  token:
    description: For `verify`, reads the pull request's reviews
    default: ${{ github.token }}

runs:
  using: composite
  steps:
    - id: source
      if: inputs.binary == ''
      shell: bash
      working-directory: ${{ github.action_path }}
      run: |
        digest=$(find Cargo.toml Cargo.lock crates -type f -print0 | sort -z | xargs -0 cat | git hash-object --stdin)
        echo "key=lockgate-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-}-$digest" >>"$GITHUB_OUTPUT"
    - id: cache
      if: inputs.binary == ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/lockgate
        key: ${{ steps.source.outputs.key }}
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      # Away from the checkout, whose cargo settings are part of the change.
      working-directory: ${{ github.action_path }}
      run: |
        version=$(sed -n 's/^rust-version = "\(.*\)".*/\1/p' Cargo.toml)
        rustup toolchain install "$version" --profile minimal --no-self-update
        cargo "+$version" install --locked --path crates/lockgate \
          --root "$RUNNER_TEMP/lockgate" --target-dir "$RUNNER_TEMP/lockgate-build"
    # Saved now, and not at the job's end, when the change's own code has run.
    - if: inputs.binary == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ runner.temp }}/lockgate
        key: ${{ steps.source.outputs.key }}
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        LOCKGATE: ${{ inputs.binary || format('{0}/lockgate/bin/lockgate', runner.temp) }}
        COMMAND: ${{ inputs.command }}
        BASE: ${{ inputs.base }}
        TASKS: ${{ inputs.tasks }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        GH_TOKEN: ${{ inputs.token }}
      run: exec bash "$GITHUB_ACTION_PATH/.github/action/run.sh"
