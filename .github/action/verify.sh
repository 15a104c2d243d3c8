#!/usr/bin/env bash
# The last step of action.yml, which sets these variables: fetch the pull request's reviews, and verify.
set -euo pipefail

arguments=("--base=${BASE:-origin/${GITHUB_BASE_REF:-$DEFAULT_BRANCH}}" --github --logs)
while IFS= read -r pattern; do
  if [[ -n $pattern ]]; then arguments+=("--tasks=$pattern"); fi
done <<<"${TASKS:-}"

if [[ -n ${PULL_REQUEST:-} ]]; then
  reviews=$RUNNER_TEMP/lockgate-reviews.json
  if gh api graphql --paginate -f query="$(cat "$(dirname "$0")/reviews.graphql")" \
    -f owner="${GITHUB_REPOSITORY%/*}" -f name="${GITHUB_REPOSITORY#*/}" -F number="$PULL_REQUEST" >"$reviews"; then
    arguments+=("--reviews=$reviews")
  else
    echo "::warning title=lockgate::The reviews cannot be read, so no finding is accepted. The job needs gh, and the permission pull-requests: read."
  fi
fi

# The checks run the change's own code.
unset GH_TOKEN
exec "$LOCKGATE" verify "${arguments[@]}"
