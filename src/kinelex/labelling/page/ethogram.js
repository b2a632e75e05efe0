// An ethogram to edit, by pointer or by key. A bout is [start, end, name], and a range is [start, end].

import { clamp } from "./dom.js";
import { draw, GUTTER, RULER } from "./drawing.js";
import { session } from "./session.js";

const GRIP = 6; // pixels around an edge
const DRAG = 4; // pixels that tell a drag from a click
const ROUNDING = 1e-4; // seconds; the server keeps four decimals of a time

export const NOTHING = { bouts: [], proposals: [], unknown: [], unsure: [], curves: { values: [] } };

function isSame(first, second) {
  if (!first || !second) return false;
  return first[2] === second[2] && [0, 1].every((side) => Math.abs(first[side] - second[side]) < ROUNDING);
}

export class Ethogram {
  /** `onBout(old, bout)` is told of each edit. Either may be null. The lanes share about `room` pixels. */
  constructor(canvas, room, onBout) {
    Object.assign(this, { canvas, room, onBout, data: NOTHING, begun: [], player: null, start: 0, end: 1 });
    this.clear();
    canvas.onpointerdown = (event) => this.press(event);
    canvas.onpointermove = (event) => this.move(event);
    canvas.onpointerup = () => this.release();
    canvas.onpointercancel = () => this.clear();
  }

  clear() {
    this.range = null; // its end is null while it follows the playhead
    this.chosen = null;
    this.drag = null;
  }

  get laneHeight() {
    return clamp(Math.floor(this.room / session.behaviours.length), 16, 32);
  }

  x(time) {
    return GUTTER + ((time - this.start) / (this.end - this.start)) * (this.width - GUTTER);
  }

  extent(start, end) {
    const left = Math.max(this.x(start), 0);
    return [left, Math.max(Math.min(this.x(end), this.width + 10) - left, 0)];
  }

  top(name) {
    return RULER + session.behaviours.indexOf(session.behaviour(name)) * this.laneHeight;
  }

  /** The edge between frames that is nearest to a pointer. */
  timeAt(event) {
    const time = this.start + ((event.offsetX - GUTTER) / (this.width - GUTTER)) * (this.end - this.start);
    const { view, start, end } = this.player;
    return clamp(Math.round(time * view.fps) / view.fps, start, end);
  }

  isChosen(bout) {
    return isSame(bout, this.chosen);
  }

  shownBouts() {
    if (!this.drag?.bout) return [...this.data.bouts, ...this.begun];
    return [...this.data.bouts.filter((bout) => !isSame(bout, this.drag.old)), this.drag.bout];
  }

  shownRange() {
    if (!this.range) return null;
    const [start, end] = this.range;
    if (end !== null) return this.range;
    return [Math.min(start, this.player.time), Math.max(start, this.player.timeAfter)];
  }

  /** The range, which is then used up. */
  takeRange() {
    const range = this.shownRange();
    this.range = null;
    return range;
  }

  draw() {
    const height = RULER + Math.max(session.behaviours.length, 1) * this.laneHeight;
    this.canvas.style.height = `${height}px`;
    this.width = this.canvas.clientWidth;
    this.canvas.width = Math.round(this.width * devicePixelRatio);
    this.canvas.height = Math.round(height * devicePixelRatio);
    const context = this.canvas.getContext("2d");
    context.scale(devicePixelRatio, devicePixelRatio);
    if (this.player) draw(this, context, this.width, height);
  }

  /** What is under a pointer: a lane's behaviour, one of its bouts, and which edge of that. */
  under(event) {
    const name = session.behaviours[Math.floor((event.offsetY - RULER) / this.laneHeight)]?.name;
    const isNear = (time) => Math.abs(this.x(time) - event.offsetX) <= GRIP;
    const holds = ([start, end]) => this.x(start) <= event.offsetX && event.offsetX <= this.x(end);
    const bouts = this.data.bouts.filter((own) => own[2] === name);
    const bout = bouts.find(holds) ?? bouts.find(([start, end]) => isNear(start) || isNear(end));
    return { name, bout, edge: bout ? [1, 0].find((side) => isNear(bout[side])) : undefined };
  }

  press(event) {
    if (!this.player || event.button !== 0 || event.offsetX < GUTTER - GRIP) return;
    this.canvas.setPointerCapture(event.pointerId);
    const { name, bout, edge } = this.under(event);
    const isEdge = edge !== undefined;
    const time = this.timeAt(event);
    this.clear();
    this.drag = { name, x: event.offsetX, time, anchor: isEdge ? bout[1 - edge] : time, old: isEdge ? bout : null };
    this.drag.clicked = bout;
  }

  move(event) {
    const { drag } = this;
    if (!drag) {
      if (this.player) this.canvas.style.cursor = this.under(event).edge === undefined ? "crosshair" : "ew-resize";
      return;
    }
    if (!drag.moved && Math.abs(event.offsetX - drag.x) < DRAG) return;
    drag.moved = true;
    const time = this.timeAt(event);
    const isPoint = drag.old && drag.old[0] === drag.old[1];
    const range = isPoint ? [time, time] : [Math.min(drag.anchor, time), Math.max(drag.anchor, time)];
    if (!drag.name) this.range = range;
    else if (isPoint || range[0] < range[1]) drag.bout = [...range, drag.name];
    this.player.pause();
    this.player.seek(time);
  }

  release() {
    const { drag } = this;
    this.drag = null;
    if (drag?.bout) this.onBout(drag.old, drag.bout);
    if (drag && !drag.moved) {
      this.chosen = drag.clicked ?? null;
      this.player.seek(drag.time);
    }
  }

  /** With a bout chosen, its edge moves to the frame on screen. Otherwise that of the range does. */
  setEdge(side) {
    const time = side ? this.player.timeAfter : this.player.time;
    if (this.chosen) {
      const bout = this.chosen.with(side, time);
      if (bout[0] >= bout[1]) return;
      this.onBout(this.chosen, bout);
      this.chosen = bout;
    } else if (side) {
      const start = this.range?.[0] ?? this.start;
      this.range = [Math.min(start, this.player.time), time];
    } else {
      this.range = [time, this.range?.[1] > time ? this.range[1] : null];
    }
  }

  /** Chooses the next bout in time, or the one before. */
  choose(direction) {
    const bouts = this.data.bouts.toSorted(
      (first, second) => direction * (first[0] - second[0]) || direction * first[2].localeCompare(second[2]),
    );
    const index = bouts.findIndex((bout) => this.isChosen(bout));
    const next =
      index >= 0 ? bouts[index + 1] : bouts.find(([start]) => direction * (start - this.player.time) >= -1e-3);
    if (!next) return;
    this.clear();
    this.chosen = next;
    this.player.pause();
    this.player.seek(next[0]);
  }

  /** Gives a behaviour to the range or to the chosen bout. False if there is neither. */
  label(name) {
    const { chosen } = this;
    const range = this.takeRange() ?? chosen?.slice(0, 2);
    if (range) this.onBout(chosen, [...range, name]);
    this.clear();
    return Boolean(range);
  }

  commands() {
    const common = { quiet: true, enabled: () => Boolean(this.player) };
    const setPoint = () => {
      this.clear();
      this.range = [this.player.time, this.player.time];
    };
    const remove = () => {
      this.onBout(this.chosen, null);
      this.clear();
    };
    const hasChoice = () => Boolean(this.range || this.chosen);
    return [
      { ...common, label: "Start", keys: ["i", "["], title: "Set the start here", run: () => this.setEdge(0) },
      { ...common, label: "End", keys: ["o", "]"], title: "Set the end here", run: () => this.setEdge(1) },
      { ...common, label: "Point", keys: ["p"], title: "Then press a behaviour's key", run: setPoint },
      {
        ...common,
        label: "Pick bout",
        keys: ["ArrowDown", "ArrowUp"],
        title: "↓ the next, ↑ the one before",
        run: (event) => this.choose(event.key === "ArrowUp" ? -1 : 1),
      },
      { quiet: true, label: "Delete", keys: ["Delete", "Backspace"], enabled: () => Boolean(this.chosen), run: remove },
      { quiet: true, label: "Deselect", keys: ["Escape"], enabled: hasChoice, run: () => this.clear() },
    ];
  }
}

/** The bouts with one replaced. A screen shows this until the server's own account arrives. */
export function replaced(bouts, old, bout) {
  return [...bouts.filter((own) => !isSame(own, old)), ...(bout ? [bout] : [])];
}
