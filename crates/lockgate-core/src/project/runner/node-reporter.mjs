// A reporter for `node --test` that writes one line of JSON for each test, with its file and the groups around it,
// and one for each line of errors, which says why a file did not load.
import { fileURLToPath } from "node:url";

export default async function* (events) {
  const open = new Map();
  for await (const { type, data } of events) {
    const file = data.file?.startsWith("file:") ? fileURLToPath(data.file) : (data.file ?? "");
    const outer = (open.get(file) ?? []).slice(0, data.nesting);
    if (type === "test:start") {
      open.set(file, [...outer, data.name]);
    } else if (type === "test:stderr") {
      yield JSON.stringify({ printed: data.message }) + "\n";
    } else if ((type === "test:pass" || type === "test:fail") && data.details?.type !== "suite") {
      const skipped = Boolean(data.skip || data.todo);
      yield JSON.stringify({ file, outer, name: data.name, failed: type === "test:fail", skipped }) + "\n";
    }
  }
}
