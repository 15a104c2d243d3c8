# shellcheck shell=sh
# Each hook's shell reads this, and becomes the program. A hook with no shell could not keep quiet when the program is
# missing. The plugin that `lockgate setup` writes knows where the program is, and uses no shell.

# The one that came with the plugin, or else the one that `lockgate setup` keeps.
for program in "$CLAUDE_PLUGIN_ROOT"/node_modules/@lockgate/*/bin/lockgate* \
  "${LOCKGATE_HOME:-${XDG_DATA_HOME:-${LOCALAPPDATA:-$HOME/.local/share}}/lockgate}/bin/lockgate"; do
  if [ -x "$program" ]; then exec "$program" hook claude; fi
done

# One on PATH serves too, unless it is a launcher, which would slow down every tool call. Its exit code could block.
if program=$(command -v lockgate); then
  read -r first_line 2>/dev/null <"$program"
  case $first_line in
    '#!'*) cause="the lockgate on PATH is only a launcher. Run \`lockgate setup\` in a terminal" ;;
    *)
      "$program" hook claude 2>/dev/null && exit 0
      cause="the lockgate on PATH does not work. Install it again, run \`lockgate setup\` in a terminal"
      ;;
  esac
else
  cause="the lockgate program is not installed. Run \`cargo install --locked --git URL lockgate\`, where URL is the repository that this plugin came from, then \`lockgate setup\`"
fi

if [ -n "${lockgate_tells:-}" ]; then
  echo "{\"systemMessage\": \"lockgate: NOTHING IS CHECKED, because $cause, and start a new conversation.\"}"
fi
exit 0
