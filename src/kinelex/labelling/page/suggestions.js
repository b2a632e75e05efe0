// The main screen: one stretch loops, and a key answers it. The next ones are already loaded behind it.

import { BREAK, CommandBar, GAP } from "./commands.js";
import { clock, element, find, toast } from "./dom.js";
import { Ethogram, NOTHING, replaced } from "./ethogram.js";
import { Player, playerCommands } from "./player.js";
import { saving, UNDO } from "./saving.js";
import { ask, session } from "./session.js";

const AHEAD = 3;
const KEPT_AFTER_REFIT = 2; // the one on screen, and the next

const bare = ({ view, start, end }) => ({ view, start, end });

export class Suggestions {
  constructor(open) {
    Object.assign(this, { open, node: find("#suggestions"), queue: [], speed: 1, checksWanted: 0 });
    this.gram = new Ethogram(find("canvas", this.node), 110, (old, bout) => this.editBout(old, bout));
    const hasOne = () => Boolean(this.current);
    this.bar = new CommandBar(find(".actions", this.node), [
      {
        keys: ["Enter"],
        text: () => (this.current?.edited ? "Save" : "Accept"),
        primary: true,
        enabled: () => Boolean(this.current?.draft),
        run: () => this.mark(this.current.draft),
      },
      {
        label: "Nothing",
        keys: ["0", "n"],
        title: "None of the behaviours",
        enabled: hasOne,
        run: () => this.mark([]),
      },
      { label: "Cannot tell", keys: ["x"], enabled: hasOne, run: () => this.answer({ kind: "skip" }) },
      UNDO,
      GAP,
      { label: "See in timeline", keys: ["/"], enabled: hasOne, run: () => open("timeline", bare(this.current)) },
      BREAK,
      ...playerCommands(this),
      GAP,
      ...this.gram.commands(),
    ]);
  }

  get current() {
    return this.queue[0];
  }

  get player() {
    return this.current?.player;
  }

  /** What "More like this" starts with. */
  get likeliest() {
    return (this.current?.draft?.[0] ?? this.lastBout)?.[2];
  }

  enter({ checks } = {}) {
    if (checks) {
      this.checksWanted = checks;
      this.drop(0);
    }
    this.show();
  }

  leave() {
    this.player?.pause();
    // Other screens may score these stretches, so only one that is being worked on stays.
    this.drop(this.current?.edited ? 1 : 0);
  }

  update(changed) {
    if (changed.views) this.drop(0);
    if (changed.model && !this.checksWanted) this.isStale = true;
    if (changed.marks || changed.views) this.isExhausted = false;
    if (this.node.hidden) return;
    if (changed.views) this.show();
    this.describe();
    this.fill();
  }

  drop(kept) {
    for (const item of this.queue.splice(kept)) item.player.close();
  }

  prepare(suggestion) {
    const player = new Player(session.views.get(suggestion.view), suggestion.start, suggestion.end, { loop: true });
    player.node.classList.add("waiting");
    find(".stage", this.node).append(player.node);
    return { draft: suggestion.guess, ...suggestion, player };
  }

  async fill() {
    // After a refit there are better choices, but those that had to be transcoded cost too much to throw away.
    if (this.isStale && !this.isFilling && this.player?.source?.isFile) this.drop(KEPT_AFTER_REFIT);
    if (this.isFilling || this.isExhausted || this.node.hidden || this.queue.length > AHEAD) return;
    this.isFilling = true;
    this.isStale = false;
    const onlyChecks = this.checksWanted > 0;
    const count = Math.min(AHEAD + 1 - this.queue.length, onlyChecks ? this.checksWanted : AHEAD + 1);
    const avoid = [...this.queue, ...saving.stretches()].map(bare);
    const suggestions = await ask("suggest", { count, avoid, onlyChecks }).catch(() => null);
    this.isFilling = false;
    if (!suggestions || this.node.hidden) return;
    const wantsChecks = this.checksWanted > 0; // this may have changed meanwhile
    if (onlyChecks === wantsChecks) this.take(suggestions, onlyChecks);
    this.fill();
  }

  take(suggestions, onlyChecks) {
    const overlap = (first, second) =>
      first.view === second.view && first.start < second.end && second.start < first.end;
    const isNew = (own) => session.views.has(own.view) && !this.queue.some((item) => overlap(item, own));
    const wasEmpty = !this.current;
    this.queue.push(...suggestions.filter(isNew).map((own) => this.prepare(own)));
    this.isExhausted = !suggestions.length;
    if (onlyChecks) this.checksWanted = suggestions.length ? this.checksWanted - suggestions.length : 0;
    if (wasEmpty) this.show();
  }

  show() {
    const { current, gram } = this;
    gram.clear();
    gram.player = this.player;
    for (const item of this.queue) item.player.node.classList.toggle("waiting", item !== current);
    if (current) {
      current.player.setSpeed(this.speed);
      current.player.play();
      Object.assign(gram, bare(current));
    }
    this.describe();
    this.fill();
  }

  describe() {
    const { current } = this;
    const draft = current?.draft ?? [];
    this.gram.data = { ...NOTHING, bouts: draft };
    find(".caption", this.node).textContent = current
      ? `${session.title(current.view)} · ${clock(current.start, 1)}`
      : "";
    const words = this.wording();
    const names = [...new Set(draft.map((bout) => bout[2]))];
    const summary = JSON.stringify([
      words,
      names,
      Boolean(current?.draft),
      session.behaviours.length,
      this.isExhausted,
    ]);
    if (summary === this.summary) return;
    this.summary = summary;
    const chips = names.map((name) => element("span", { className: "chip", style: session.paint(name) }, name));
    if (current?.draft && !names.length) chips.push(element("span", { className: "chip" }, "nothing"));
    const [title, hint] = words;
    find(".verdict", this.node).replaceChildren(
      element("strong", {}, title),
      ...chips,
      element("span", { className: "hint" }, hint),
    );
    const overlay = find(".overlay", this.node);
    const content = this.overlayContent();
    overlay.replaceChildren(...content);
    overlay.hidden = !content.length;
  }

  wording() {
    const { current } = this;
    if (!current) return [this.isExhausted ? "Nothing is left to suggest" : "Choosing a stretch…", ""];
    if (!session.behaviours.length) return ["What happens here?", "Name a behaviour to begin."];
    const hint = "A behaviour's key labels all of it. For a part, drag in its lane.";
    if (current.edited) return ["Your answer:", "Not saved until you press Enter."];
    if (current.check)
      return ["Random check: what happens here?", "No guess is shown, so that the accuracy is measured fairly."];
    return [current.guess ? "The model's guess:" : "What happens here?", hint];
  }

  overlayContent() {
    if (!this.current && this.isExhausted) {
      return [
        element("h1", {}, "You have seen all the footage"),
        element("p", {}, "Press F to save the model and the events."),
      ];
    }
    if (session.behaviours.length) return [];
    const steps = [
      "Name the behaviours that you want to score, on the left. Each gets a key.",
      "Answer short stretches, one key each. The model learns as you go, and chooses what to show.",
      "When Accuracy levels off, Finish gives the events of every video.",
    ];
    return [
      element("h1", {}, "From raw video to timelines"),
      element("ol", {}, ...steps.map((step) => element("li", {}, step))),
    ];
  }

  editBout(old, bout) {
    this.current.draft = replaced(this.current.draft ?? [], old, bout);
    this.current.edited = true;
    this.describe();
  }

  /** A behaviour's key. With Shift it is added to the answer, or taken from it, and the stretch stays. */
  pick(name, event) {
    if (!this.current || this.gram.label(name)) return;
    const whole = [this.current.start, this.current.end, name];
    if (!event.shiftKey) {
      this.mark([whole]);
      return;
    }
    const draft = this.current.draft ?? [];
    const others = draft.filter((bout) => bout[2] !== name);
    this.current.draft = others;
    this.editBout(null, others.length < draft.length ? null : whole);
  }

  mark(bouts) {
    if (!session.behaviours.length) {
      toast("Name a behaviour first, since “nothing” means none of them.");
      return;
    }
    this.lastBout = bouts[0] ?? this.lastBout;
    this.answer({ kind: "mark", bouts });
  }

  answer(request) {
    const { player, ...answered } = this.queue.shift();
    saving.save({ ...request, ...bare(answered) }, () => this.bringBack(answered));
    this.show();
    player.close();
  }

  bringBack(answered) {
    if (!session.views.has(answered.view)) return;
    this.player?.pause();
    this.queue.unshift(this.prepare(answered));
    this.open("suggestions");
  }

  draw() {
    this.player?.tick();
    this.gram.draw();
  }
}
