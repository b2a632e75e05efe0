// Plays a stretch of a view, counting in frames: from the file itself where that works, else in transcoded pieces.

import { clamp, element } from "./dom.js";

const PIECE_FRAMES = 75; // of a recording; a loop is one piece
const MOST_FRAMES = 4000;
const KEPT_PIECES = 4;
const SNAP = 0.02; // of a frame; times are rounded

const playable = new Map();

function isPlayable(view) {
  if (!playable.has(view.id)) {
    const answer = fetch(`playable/${view.id}`).then((response) => response.json());
    playable.set(
      view.id,
      answer.catch(() => false),
    );
  }
  return playable.get(view.id);
}

const frameAt = (view, time) => Math.floor(time * view.fps + SNAP);

export class Player {
  /** With `rows`, only pieces of that height are used, which is lighter where many play at once. */
  constructor(view, start, end, { loop = false, rows = null } = {}) {
    Object.assign(this, { view, start, end, loop, rows, playing: false, speed: 1, pieces: new Map(), turn: 0 });
    this.closing = new AbortController();
    this.first = frameAt(view, start);
    this.last = Math.max(Math.ceil(end * view.fps - SNAP) - 1, this.first);
    this.wanted = this.first; // the frame being sought, or null once it is there
    this.video = element("video", { muted: true, playsInline: true, preload: "auto", disablePictureInPicture: true });
    this.message = element("p", { className: "message" }, "Loading…");
    this.node = element("div", { className: "player" }, this.video, this.message);
    this.video.onerror = () => this.onError();
    this.video.onended = () => this.onEnded();
    this.video.onseeked = () => this.onSeeked();
    this.seekFrame(this.first);
  }

  get frame() {
    if (this.wanted !== null) return this.wanted;
    const { first, last } = this.source;
    const frame = first + Math.floor(this.video.currentTime * this.view.playingRate + SNAP);
    return clamp(frame, this.first, Math.min(last, this.last));
  }

  /** When the frame on screen begins, and when it ends. */
  get time() {
    return Math.max(this.frame / this.view.fps, this.start);
  }

  get timeAfter() {
    return Math.min((this.frame + 1) / this.view.fps, this.end);
  }

  seek(time) {
    this.seekFrame(frameAt(this.view, time));
  }

  step(frames) {
    this.pause();
    this.seekFrame(this.frame + frames);
  }

  play() {
    this.playing = true;
    if (this.frame === this.last && !this.loop) this.seekFrame(this.first);
    else if (this.wanted === null) this.resume();
  }

  /** Settles on the middle of a frame, so that the picture and the time cannot disagree. */
  pause() {
    const wasPlaying = this.playing;
    this.playing = false;
    this.video.pause();
    if (wasPlaying) this.seekFrame(this.frame);
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  setSpeed(speed) {
    this.speed = this.video.defaultPlaybackRate = this.video.playbackRate = speed;
  }

  /** To be called for each frame that is drawn, since a file knows nothing of where the stretch ends. */
  tick() {
    if (this.playing && this.wanted === null && this.source.isFile && this.frame >= this.last) this.onEnded();
  }

  close() {
    this.turn++;
    this.closing.abort();
    this.playing = false;
    this.video.removeAttribute("src");
    this.video.load();
    this.node.remove();
    for (const first of [...this.pieces.keys()]) this.dropPiece(first);
  }

  async seekFrame(frame) {
    this.wanted = clamp(frame, this.first, this.last);
    const turn = ++this.turn;
    this.seekingFor = null;
    try {
      const source = await this.sourceOf(this.wanted);
      if (turn !== this.turn) return;
      if (source.url !== this.source?.url) {
        this.source = source;
        this.video.src = source.url;
      }
      if (this.video.readyState < HTMLMediaElement.HAVE_METADATA) {
        await new Promise((resolve) => this.video.addEventListener("loadedmetadata", resolve, { once: true }));
      }
      if (turn !== this.turn) return;
      this.seekingFor = turn;
      this.video.currentTime = (this.wanted - source.first + 0.5) / this.view.playingRate;
    } catch (error) {
      if (turn === this.turn) this.fail(`This part cannot be played: ${error.message}`);
    }
  }

  async sourceOf(frame) {
    if (!this.rows && (await isPlayable(this.view))) {
      return { url: `video/${this.view.id}`, first: 0, last: Infinity, isFile: true };
    }
    const size = this.loop ? MOST_FRAMES : PIECE_FRAMES;
    const first = frame - ((frame - this.first) % size);
    if (!this.pieces.has(first)) this.say("Loading…");
    const piece = await this.piece(first, size);
    if (piece.last < this.last) this.piece(piece.last + 1, size).catch(() => {});
    return piece;
  }

  piece(first, size) {
    const piece = this.pieces.get(first) ?? this.fetchPiece(first, Math.min(size, this.last + 1 - first));
    this.pieces.delete(first); // so that the least recently used comes first
    this.pieces.set(first, piece);
    if (this.pieces.size > KEPT_PIECES) this.dropPiece(this.pieces.keys().next().value);
    return piece;
  }

  async fetchPiece(first, count) {
    try {
      const response = await fetch(`piece/${this.view.id}/${first}/${count}/${this.rows ?? 720}`, {
        signal: this.closing.signal,
      });
      if (!response.ok) throw new Error(await response.text());
      return { url: URL.createObjectURL(await response.blob()), first, last: first + count - 1 };
    } catch (error) {
      this.pieces.delete(first);
      throw error;
    }
  }

  dropPiece(first) {
    // A moment later, since the element may still be reading it.
    const revoke = ({ url }) => setTimeout(() => URL.revokeObjectURL(url), 1000);
    this.pieces.get(first).then(revoke, () => {});
    this.pieces.delete(first);
  }

  say(text) {
    this.message.textContent = text;
    this.message.hidden = !text;
    this.video.style.opacity = text ? 0.3 : 1;
  }

  fail(text) {
    this.hasFailed = true;
    this.say(text);
  }

  resume() {
    this.video.play().catch(() => {}); // a pause or a new source came first
  }

  onSeeked() {
    if (this.seekingFor !== this.turn || this.video.seeking) return;
    this.wanted = null;
    this.hasShown = true;
    this.say("");
    if (this.playing) this.resume();
  }

  onEnded() {
    if (!this.playing || this.wanted !== null) return;
    if (this.source.last < this.last) this.seekFrame(this.source.last + 1);
    else if (this.loop) this.seekFrame(this.first);
    else this.pause();
  }

  onError() {
    if (!this.source.isFile) {
      this.fail("This browser cannot play H.264 video.");
      return;
    }
    playable.set(this.view.id, Promise.resolve(false));
    this.seekFrame(this.frame);
  }
}

const SPEEDS = [0.125, 0.25, 0.5, 1, 2, 4, 8];
const JUMP_SECONDS = 1;

/** The commands of any screen that has a `player` and a `speed`. */
export function playerCommands(screen) {
  const stepper = (direction) => (event) => {
    const frames = event.shiftKey ? Math.ceil(JUMP_SECONDS * screen.player.view.playingRate) : 1;
    screen.player.step(direction * frames);
  };
  const shifter = (direction) => () => {
    screen.speed = SPEEDS[clamp(SPEEDS.indexOf(screen.speed) + direction, 0, SPEEDS.length - 1)];
    screen.player.setSpeed(screen.speed);
  };
  const common = { quiet: true, enabled: () => Boolean(screen.player) };
  const title = "With Shift, a second";
  return [
    {
      ...common,
      keys: [" "],
      text: () => (screen.player?.playing ? "Pause" : "Play"),
      run: () => screen.player.toggle(),
    },
    { ...common, keys: ["ArrowLeft"], label: "Back", title, repeats: true, run: stepper(-1) },
    { ...common, keys: ["ArrowRight"], label: "Step", title, repeats: true, run: stepper(1) },
    { ...common, keys: [","], label: "Slower", run: shifter(-1) },
    { ...common, keys: ["."], text: () => `Faster (${screen.speed}×)`, run: shifter(1) },
  ];
}
