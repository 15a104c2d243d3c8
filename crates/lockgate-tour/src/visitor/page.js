// Runs in each page before its own scripts. It finds controls as a person would, by what they say.
(() => {
  const CONTROLS = "a[href], button, summary, input, select, textarea, [onclick], [contenteditable=''], [contenteditable=true], " +
    ["button", "link", "menuitem", "menuitemcheckbox", "menuitemradio", "tab", "option", "checkbox", "radio", "switch", "combobox", "textbox"]
      .map((role) => `[role=${role}]`).join(", ");
  const PRESSED = ["button", "submit", "reset", "image", "checkbox", "radio", "file"];
  /** A timer that is set for longer than this is no work that the page is about to do. */
  const SOON = 3000;
  const clock = performance.now.bind(performance);
  let changedAt = clock();
  let builtAt = changedAt;
  new MutationObserver((changes) => {
    changedAt = clock();
    if (changes.some((it) => it.attributeName !== "style" && !(it.target instanceof SVGElement))) builtAt = changedAt;
  }).observe(document, { subtree: true, childList: true, characterData: true, attributes: true });
  let dueAt = 0;
  window.setTimeout = new Proxy(window.setTimeout, {
    apply(target, self, given) {
      if (given[1] < SOON) dueAt = Math.max(dueAt, clock() + Number(given[1]));
      return Reflect.apply(target, self, given);
    },
  });

  const plain = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const bare = (text) => plain(text).replace(/\s*[:*]+$/, "").toLowerCase();
  const isShown = (element) => element.checkVisibility({ visibilityProperty: true }) && element.getClientRects().length > 0;
  const all = (root) => [...root.querySelectorAll("*")].flatMap((it) => (it.shadowRoot ? [it, ...all(it.shadowRoot)] : [it]));
  const isField = (it) => it.matches("select, textarea, [role=textbox]") || it.isContentEditable || (it.matches("input") && !PRESSED.includes(it.type));
  const isButton = (it) => it.matches("button, [role=button], input");

  function ownText(label) {
    const copy = label.cloneNode(true);
    copy.querySelectorAll("select, textarea").forEach((it) => it.remove());
    return copy.textContent;
  }

  function names(element) {
    const labelledBy = (element.getAttribute("aria-labelledby") ?? "").split(" ").map((id) => document.getElementById(id)?.textContent ?? "");
    const labels = [...(element.labels ?? [])].map(ownText);
    const content = isField(element) ? [element.placeholder] : [element.innerText, element.matches("input") ? element.value : "", element.querySelector("img")?.alt];
    const found = [labelledBy.join(" "), element.getAttribute("aria-label"), ...labels, ...content, element.title];
    return [...found, isField(element) ? element.getAttribute("name") : ""].map(plain).filter(Boolean);
  }

  /** What is in reach: the dialog that is open, or else the page. */
  function reachable() {
    const dialogs = [...document.querySelectorAll("dialog[open], [role=dialog], [role=alertdialog], [role=menu], [role=listbox]")].filter(isShown);
    const isModal = (it) => it.matches(":modal, [aria-modal=true]") || getComputedStyle(document.body).pointerEvents === "none";
    return all(dialogs.filter(isModal).at(-1) ?? document.body ?? document).filter(isShown);
  }

  function describe(element) {
    const kind = element.matches("select") ? "list" : isField(element) ? "field" : element.matches("a") ? "link" : "button";
    return `${kind} "${(names(element)[0] ?? "").slice(0, 60)}"`;
  }

  /** The text of the smallest part of the page that has `element` and more. */
  function surroundings(element) {
    let outer = element;
    while (outer.parentElement && plain(outer.innerText) === plain(element.innerText)) outer = outer.parentElement;
    return plain(outer.innerText).slice(0, 50);
  }

  function find(name, within, isWanted) {
    let elements = reachable();
    const matching = (fits) => elements.filter((it) => it.matches(CONTROLS) && isWanted(it) && names(it).some((own) => fits(bare(own))));
    const tries = [
      () => matching((own) => own === bare(name)),
      () => (isWanted === isField ? [] : elements.filter((it) => bare(it.innerText) === bare(name) && ![...it.children].some((child) => bare(child.innerText) === bare(name)))),
      () => matching((own) => own.includes(bare(name))),
    ];
    let found = tries.map((attempt) => attempt()).find((it) => it.length) ?? [];
    if (within) {
      const steps = (element) => (!element ? Infinity : bare(element.innerText).includes(bare(within)) ? 0 : 1 + steps(element.parentElement));
      const fewest = Math.min(...found.map(steps));
      found = found.filter((it) => steps(it) === fewest && fewest < Infinity);
    }
    found = found.filter((it) => !found.some((inner) => inner !== it && it.contains(inner)));
    // A form's button and a link to that form often say the same, and two links to one place are one choice.
    if (found.filter(isButton).length === 1) found = found.filter(isButton);
    if (found.length > 1 && !found.every((it) => it.href && it.href === found[0].href)) {
      const choices = found.slice(0, 4).map((it) => `${describe(it)} in "${surroundings(it)}"`);
      return { why: `"${name}" fits ${found.length} controls; add \`in: text\` to choose among ${choices.join(", ")}`, isFinal: true };
    }
    const others = [...new Set(elements.filter((it) => it.matches(CONTROLS) && isWanted(it)).map((it) => names(it)[0]).filter(Boolean))];
    if (!found.length) return { why: `there is no "${name}"${within ? ` in "${within}"` : ""}${others.length ? "; there is " : ""}${others.slice(0, 12).map((it) => `"${it.slice(0, 30)}"`).join(", ")}` };
    if (found[0].disabled || found[0].ariaDisabled === "true") return { why: `"${name}" is disabled` };
    found[0].scrollIntoView({ block: "center", behavior: "instant" });
    return { element: found[0] };
  }

  function text() {
    const inShadows = all(document).filter((it) => it.shadowRoot).flatMap((it) => [...it.shadowRoot.children].filter(isShown).map((child) => child.innerText));
    const values = [...document.querySelectorAll("input:not([type=password], [type=checkbox], [type=radio]), textarea")].filter(isShown).map((it) => it.value);
    return { page: [document.body?.innerText, ...inShadows].filter(Boolean).join("\n"), values };
  }

  let lastPlace;
  Object.defineProperty(window, "_lockgate", {
    value: {
      rest: () => ({ isLoaded: document.readyState === "complete", quiet: clock() - builtAt, still: clock() - changedAt, isDue: dueAt > clock() }),
      read: () => ({
        url: location.href,
        text: text().page.replace(/\n\s*\n/g, "\n").trim().slice(0, 4000),
        isBlank: document.contentType.includes("html") && !plain(text().page) && !all(document).some((it) => it.matches("img, svg, canvas, video, iframe, embed, object, input, button, select, textarea") && isShown(it)),
        links: [...document.querySelectorAll("a[href]:not([download], [aria-disabled=true], .disabled, .disabled *)")]
          .filter((it) => getComputedStyle(it).pointerEvents !== "none").slice(0, 500).map((it) => [String(it.href), plain(it.textContent).slice(0, 60)]),
        controls: [...new Set(reachable().filter((it) => it.matches(CONTROLS) && names(it).length).map(describe))].slice(0, 60),
      }),
      /** What a step has typed into a field does not count, so a value does only while it is the page's own. */
      shows: (wanted, typed) => [text().page, ...text().values.filter((it) => !typed.includes(it))].some((it) => plain(it).toLowerCase().includes(plain(wanted).toLowerCase())),
      /** The place to click, once it is uncovered and has stopped moving. */
      aim(name, within) {
        const { element, ...problem } = find(name, within, (it) => !it.matches("textarea"));
        if (!element) return problem;
        element.closest("a")?.removeAttribute("target");
        const box = element.getClientRects()[0];
        const [x, y] = [box.x + box.width / 2, box.y + box.height / 2];
        const [top, place] = [element.getRootNode().elementFromPoint(x, y), `${x} ${y}`];
        const isFree = top && (element.contains(top) || top.contains(element) || [...(element.labels ?? [])].some((it) => it.contains(top)));
        const isStill = place === lastPlace;
        lastPlace = place;
        if (!isFree) return { why: `"${name}" is covered by "${plain(top?.innerText).slice(0, 40)}"` };
        return isStill ? { x, y } : { why: `"${name}" keeps moving` };
      },
      /** Gives the field the focus, with all that it has selected. One that cannot be typed into is set. */
      focus(name, within, value) {
        const { element, ...problem } = find(name, within, isField);
        if (!element) return problem;
        element.focus();
        const isList = element.matches("select");
        if (!isList && !["date", "time", "datetime-local", "month", "week", "color", "range"].includes(element.type)) {
          element.select ? element.select() : getSelection().selectAllChildren(element);
          return { isToBeTyped: true };
        }
        const option = isList && [...element.options].find((it) => bare(it.text) === bare(value) || it.value === value);
        if (isList && !option) return { why: `"${name}" has no "${value}"; it has ${[...element.options].slice(0, 12).map((it) => `"${it.text}"`).join(", ")}` };
        Object.getOwnPropertyDescriptor(Object.getPrototypeOf(element), "value").set.call(element, isList ? option.value : value);
        ["input", "change"].forEach((kind) => element.dispatchEvent(new Event(kind, { bubbles: true })));
        return {};
      },
    },
  });
})();
