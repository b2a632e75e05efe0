// What the server knows, kept fresh, and the one way to ask it.

import { toast } from "./dom.js";

// Okabe and Ito's colours, then some of Paul Tol's, each with a text colour. Keys and names tell behaviours apart too.
const COLOURS = [
  ["#56b4e9", "#000"],
  ["#e69f00", "#000"],
  ["#009e73", "#000"],
  ["#cc79a7", "#000"],
  ["#0072b2", "#fff"],
  ["#d55e00", "#000"],
  ["#d9c92b", "#000"],
  ["#aa4499", "#fff"],
  ["#999933", "#000"],
  ["#8c8c8c", "#000"],
];
const BEHAVIOUR_KEYS = "123456789qweyudghjklcv";
const POLL_MILLISECONDS = 600;

class Refusal extends Error {
  constructor({ error, final }) {
    super(error);
    this.final = final;
  }
}

/** Throws a `Refusal` where the server says no, and another error where it cannot be reached. */
export async function ask(name, request = {}) {
  let reply;
  try {
    const response = await fetch(`ask/${name}`, { method: "POST", body: JSON.stringify(request) });
    reply = await response.json();
  } catch {
    throw new Error(
      "kinelex does not answer. If it was stopped, run it again and use its new address: all that was shown as saved is there.",
    );
  }
  if (reply.error) throw new Refusal(reply);
  return reply.answer;
}

export const session = {
  state: null,
  views: new Map(),
  behaviours: [],
  listeners: [],
  noticesShown: 0,
  asked: 0,

  behaviour(name) {
    const folded = name.toLowerCase();
    return this.behaviours.find((own) => own.name.toLowerCase() === folded);
  },

  /** The custom properties that paint an element in a behaviour's colour. */
  paint(name) {
    const behaviour = this.behaviour(name);
    return behaviour ? { "--colour": behaviour.colour, "--on-colour": behaviour.onColour } : {};
  },

  title(id) {
    const view = this.views.get(id);
    const subject = /^\d+$/.test(view.subject) ? `Subject ${view.subject}` : view.subject;
    return subject ? `${subject} · ${view.video}` : view.video;
  },

  async refresh() {
    const turn = ++this.asked;
    const state = await ask("state");
    const hasOtherViews = Object.keys(state.scored).join() !== [...this.views.keys()].join();
    const views = hasOtherViews && (await ask("views"));
    if (turn < (this.answered ?? 0)) return;
    this.answered = turn;
    if (views) this.views = new Map(views.map((view) => [view.id, view]));
    const before = this.state;
    this.state = state;
    this.behaviours = state.behaviours.map((behaviour, index) => {
      const [colour, onColour] = COLOURS[index % COLOURS.length];
      return { ...behaviour, colour, onColour, key: BEHAVIOUR_KEYS[index] };
    });
    for (const notice of state.notices.slice(this.noticesShown)) toast(notice, { lasting: true });
    this.noticesShown = state.notices.length;
    const changed = { views: hasOtherViews, model: before?.fits !== state.fits, marks: before?.marks !== state.marks };
    for (const listener of this.listeners) listener(changed);
  },

  /** Calls `report` after each try, with what is wrong or with nothing. */
  async poll(report) {
    try {
      await this.refresh();
      report(this.state.problem);
    } catch (error) {
      report(error.message);
    }
    setTimeout(() => this.poll(report), POLL_MILLISECONDS);
  },
};
