#!/usr/bin/env bash
# The last step of action.yml, which sets these variables.
set -euo pipefail

arguments=("--base=${BASE:-origin/${GITHUB_BASE_REF:-$DEFAULT_BRANCH}}" --github)

add_reviews() {
  local reviews=$RUNNER_TEMP/lockgate-reviews.json
  if gh api graphql --paginate -f query="$(cat "$(dirname "$0")/reviews.graphql")" \
    -f owner="${GITHUB_REPOSITORY%/*}" -f name="${GITHUB_REPOSITORY#*/}" -F number="$PULL_REQUEST" >"$reviews"; then
    arguments+=("--reviews=$reviews")
  else
    echo "::warning title=lockgate::The reviews cannot be read, so no finding is accepted. The job needs gh, and the permission pull-requests: read."
  fi
}

refuse() {
  echo "::error title=lockgate::$1"
  exit 1
}

case $COMMAND in
  verify)
    arguments+=(--logs)
    while IFS= read -r pattern; do
      if [[ -n $pattern ]]; then arguments+=("--tasks=$pattern"); fi
    done <<<"${TASKS:-}"
    if [[ -n ${PULL_REQUEST:-} ]]; then add_reviews; fi
    ;;
  prove) [[ -z ${TASKS:-} ]] || refuse "The input 'tasks' is only for the command verify." ;;
  *) refuse "The input 'command' must be verify or prove." ;;
esac

# The checks run the change's own code.
unset GH_TOKEN
exec "$LOCKGATE" "$COMMAND" "${arguments[@]}"
