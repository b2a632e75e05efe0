// A command is { label or text(), run, keys?, title?, enabled?, repeats?, primary?, quiet? }.
// The same list makes the buttons and reads the keys.

import { element } from "./dom.js";

const KEY_NAMES = {
  " ": "Space",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  Delete: "Del",
  PageDown: "PgDn",
};

export const GAP = { spacer: "gap" };
export const BREAK = { spacer: "break" };

export const keyName = (key) => KEY_NAMES[key] ?? (key.length === 1 ? key.toUpperCase() : key);

/** Digits go by their place, so that they work with Shift and on any layout. */
export function keyOf(event) {
  const digit = /^(?:Digit|Numpad)(\d)$/.exec(event.code);
  if (digit && !"[]+-".includes(event.key)) return digit[1];
  return event.key.length === 1 ? event.key.toLowerCase() : event.key;
}

export function buttonFor(command) {
  if (command.spacer) return element("span", { className: command.spacer });
  const button = element(
    "button",
    { type: "button", title: command.title ?? "", onclick: (event) => command.run(event) },
    command.keys && element("kbd", {}, keyName(command.keys[0])),
    element("span", {}, command.label),
  );
  button.classList.toggle("primary", Boolean(command.primary));
  button.classList.toggle("quiet", Boolean(command.quiet));
  return button;
}

export class CommandBar {
  constructor(node, commands) {
    this.commands = commands;
    this.buttons = commands.map(buttonFor);
    node.replaceChildren(...this.buttons);
  }

  update() {
    this.commands.forEach((command, index) => {
      if (command.enabled) this.buttons[index].disabled = !command.enabled();
      if (command.text) this.buttons[index].lastChild.textContent = command.text();
    });
  }

  /** Whether the key was one of its own. Holding a key down repeats only commands that say so. */
  press(key, event) {
    const command = this.commands.find((own) => own.keys?.includes(key));
    if (command && (command.enabled?.() ?? true) && (command.repeats || !event.repeat)) command.run(event);
    return Boolean(command);
  }
}
