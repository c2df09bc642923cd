// Small helpers for the document. Nothing in the page parses markup, so a user's text stays text.

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function typed(id, kind) {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no ${kind.name} #${id}`);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return typed(id, HTMLElement);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/** Leaves an element alone if nothing changes, which spares a layout. @param {Element} element @param {string} text */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** The same for its classes. @param {Element} element @param {string} className */
export function setClass(element, className) {
  if (element.className !== className) element.className = className;
}

/**
 * Gives an element so many children, keeping those that it has.
 * @param {Element} parent
 * @param {number} count
 * @param {() => HTMLElement} create
 */
export function resize(parent, count, create) {
  while (parent.childElementCount > count) parent.lastElementChild?.remove();
  while (parent.childElementCount < count) parent.append(create());
  return /** @type {HTMLElement[]} */ ([...parent.children]);
}

/** @param {HTMLElement} element @param {Record<string, string | number>} variables */
export function setVariables(element, variables) {
  for (const [name, value] of Object.entries(variables)) element.style.setProperty(`--${name}`, `${value}`);
}

/** @param {Element} tab @param {boolean} isSelected */
export function markTab(tab, isSelected) {
  tab.ariaSelected = `${isSelected}`;
  tab.setAttribute("tabindex", isSelected ? "0" : "-1");
}

/** The tab of a panel. @param {string} id */
export function tabOf(id) {
  return /** @type {HTMLElement} */ (document.querySelector(`[aria-controls="${id}"]`));
}

/** Brings a panel to the front of its pane, which then hears the event `turn`. @param {string} id */
export function showPanel(id) {
  const chosen = tabOf(id);
  for (const tab of chosen.parentElement?.children ?? []) {
    markTab(tab, tab === chosen);
    byId(tab.getAttribute("aria-controls") ?? "").hidden = tab !== chosen;
  }
  chosen.dispatchEvent(new Event("turn", { bubbles: true }));
}

/** Makes the tabs in a list work, by clicks and by the arrow keys. @param {HTMLElement} list */
export function enableTabs(list) {
  list.addEventListener("click", ({ target }) => {
    const panel = /** @type {Element} */ (target).closest("[aria-controls]")?.getAttribute("aria-controls");
    if (panel) showPanel(panel);
  });
  list.addEventListener("keydown", ({ key, target }) => {
    const tabs = /** @type {HTMLElement[]} */ ([...list.querySelectorAll("[role=tab]:not([hidden])")]);
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    const next = step && tabs.at((tabs.indexOf(/** @type {HTMLElement} */ (target)) + step) % tabs.length);
    if (!next) return;
    next.focus();
    next.click();
  });
}

/** Whether Ctrl, or a Mac's Command, is down with this letter. @param {KeyboardEvent} event @param {string} letter */
export function isShortcut(event, letter) {
  return (event.ctrlKey || event.metaKey) && !event.altKey && event.key.toLowerCase() === letter;
}
