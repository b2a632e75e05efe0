"use strict";
// Users' text only ever enters the page as a text node or an attribute's value.
const data = JSON.parse(document.getElementById("data").textContent);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);
const percent = (fraction) => (fraction >= 0.995 ? ">99%" : `${Math.round(100 * fraction)}%`); // "100%" would claim certainty
const LISTED = 500;
const PREVIEWED = 3;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function clock(seconds) {
  const tenths = Math.round(10 * seconds);
  const [hours, minutes] = [Math.floor(tenths / 36000), Math.floor(tenths / 600) % 60];
  const rest = ((tenths % 600) / 10).toFixed(1).padStart(4, "0");
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

function video(number) {
  const [file, start, end] = data.videos[number];
  const [name, link] = data.files[file];
  const span = start || end ? `, ${clock(start)}–${end ? clock(end) : "end"}` : "";
  return { title: name + span, link, start, preview: data.previews[number], box: data.boxes?.[number] };
}

// Loops run only while they are in view, and not for readers who asked for less motion.
const calm = matchMedia("(prefers-reduced-motion: reduce)").matches;
const start = (player) => player.play().catch(() => {}); // refused or interrupted; its first frame still shows
const inView = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (isIntersecting && !calm) start(target);
    else target.pause();
  }
});

// The player tries the video itself, and falls back on the page's preview.
const dialog = byId("player");
const screen = dialog.querySelector("video");
let playlist = [];
let playing = null;

// The file shows the whole picture, so an outline says which region or subject is meant.
const outline = dialog.querySelector(".view");
let outlining = 0;

function cornerAt({ corners, step }, seconds) {
  if (!step) return corners[0];
  const position = Math.max(seconds / step, 0);
  const [before, after] = [corners[Math.floor(position)], corners[Math.floor(position) + 1]];
  if (seconds < -step || !after) return null;
  return before.map((value, axis) => value + (after[axis] - value) * (position % 1));
}

function showOutline(shown) {
  cancelAnimationFrame(outlining);
  const corner = shown?.box && cornerAt(shown.box, screen.currentTime - shown.start);
  outline.style.visibility = corner ? "visible" : "hidden";
  if (corner) {
    const [[x, y], [width, height]] = [corner, shown.box.size];
    outline.setAttribute("viewBox", `0 0 ${screen.videoWidth} ${screen.videoHeight}`);
    outline.firstChild.setAttribute("d", `M${x} ${y}h${width}v${height}h${-width}z`);
  }
  if (shown?.box?.step) outlining = requestAnimationFrame(() => showOutline(shown));
}

function showPreview(shown) {
  showOutline(null);
  const why = shown.link ? "The video has moved, or this browser cannot play it" : "There is no file to play";
  const outcome = shown.preview ? ", so this is a preview." : ", and the page holds no preview of this part.";
  byId("player-status").textContent = why + outcome;
  Object.assign(screen, { onerror: null, onloadedmetadata: null, loop: true, hidden: !shown.preview });
  if (!shown.preview) return unload();
  screen.src = shown.preview;
  start(screen);
}

function unload() {
  showOutline(null);
  screen.removeAttribute("src");
  screen.load();
}

function play(button) {
  const shown = video(button.dataset.video);
  playing?.classList.remove("playing");
  (playing = button).classList.add("playing");
  byId("player-title").textContent = button.dataset.says;
  byId("player-source").textContent = shown.title;
  byId("player-status").textContent = "";
  byId("previous").disabled = button === playlist[0];
  byId("next").disabled = button === playlist.at(-1);
  showOutline(null);
  if (!dialog.open) dialog.showModal();
  if (!shown.link) return showPreview(shown);
  screen.onerror = () => showPreview(shown);
  screen.onloadedmetadata = () => {
    if (!screen.videoWidth) return showPreview(shown); // it can play only the sound
    screen.currentTime = shown.start;
    showOutline(shown);
    start(screen);
  };
  Object.assign(screen, { loop: false, hidden: false, src: shown.link });
}

document.addEventListener("click", ({ target }) => {
  if (target === dialog) dialog.close();
  const button = target.closest("[data-video]");
  if (!button) return;
  playlist = all("[data-video]", button.closest("[data-playlist]"));
  if (button.closest(".recording")) playlist.sort((a, b) => parseFloat(a.style.left) - parseFloat(b.style.left));
  play(button);
});
byId("previous").onclick = () => play(playlist[playlist.indexOf(playing) - 1]);
byId("next").onclick = () => play(playlist[playlist.indexOf(playing) + 1]);
dialog.onclose = () => dialog.open || unload();

function clipButton([number, truth, predicted, confidence], labels, className, ...children) {
  const button = element("button", { className }, ...children);
  button.dataset.video = number;
  button.dataset.says = `${labels[truth]} → ${labels[predicted]}, ${percent(confidence)}`;
  return button;
}

function card(clip, labels) {
  const shown = video(clip[0]);
  let picture = element("span", { className: "blank hint" }, "No preview");
  if (shown.preview) {
    picture = element("video", { loop: true, muted: true, playsInline: true, src: shown.preview });
    inView.observe(picture);
  }
  const button = clipButton(clip, labels, "card", picture);
  button.append(element("b", {}, button.dataset.says), element("span", { className: "hint" }, shown.title));
  return button;
}

function playable(tag, properties, children) {
  const list = element(tag, properties, ...children);
  list.dataset.playlist = "";
  return list;
}

function showCell(section, button, clips, labels) {
  const [truth, predicted] = [+button.dataset.true, +button.dataset.predicted];
  const own = clips.filter((clip) => clip[1] === truth && clip[2] === predicted);
  const item = (clip) => element("li", {}, clipButton(clip, labels, "", video(clip[0]).title), ` ${percent(clip[3])}`);
  const count = `${own.length} clip${own.length === 1 ? "" : "s"}`;
  const cell = section.querySelector(".cell");
  for (const other of all(".matrix button", section)) other.ariaPressed = other === button;
  for (const old of all("video", cell)) inView.unobserve(old);
  cell.replaceChildren(
    element("h3", {}, `${count} of ${labels[truth]}, ${truth === predicted ? "recognised" : `taken for ${labels[predicted]}`}`),
    playable("div", { className: "cards" }, own.slice(0, PREVIEWED).map((clip) => card(clip, labels))),
    playable("ol", {}, own.slice(0, LISTED).map(item)),
    own.length > LISTED ? element("p", { className: "hint" }, `These are the ${LISTED} most confident.`) : "",
  );
  return cell;
}

all(".method").forEach((section, method) => {
  const clips = data.clips[method];
  const labels = all(".matrix [scope=col]", section).map((heading) => heading.textContent);
  const cells = all(".matrix button", section);
  const mistakes = section.querySelector(".mistakes");
  const wrong = clips.filter((clip) => clip[1] !== clip[2]);
  mistakes?.append(...wrong.slice(0, +mistakes.dataset.count).map((clip) => card(clip, labels)));
  for (const button of cells) {
    button.onclick = () => showCell(section, button, clips, labels).scrollIntoView({ block: "nearest" });
  }
  const errors = (button) => (button.dataset.true === button.dataset.predicted ? 0 : +button.textContent);
  if (cells.length) showCell(section, cells.reduce((a, b) => (errors(b) > errors(a) ? b : a)), clips, labels);
});

all("nav button").forEach((button, chosen, buttons) => {
  button.onclick = () => {
    buttons.forEach((other, index) => (other.ariaPressed = index === chosen));
    all(".method").forEach((section, index) => (section.hidden = index !== chosen));
  };
});

for (const button of all(".track button")) {
  const { confidence, video: number } = button.dataset;
  const label = button.closest(".lane").dataset.label;
  button.dataset.says = confidence ? `${label}, ${percent(confidence)}` : `${label}, as annotated`;
  button.title = `${button.dataset.says}\n${video(number).title}`;
}
for (const link of all(".plots a")) link.href = link.closest("figure").querySelector("img").src;
for (const loop of all("video.loop")) inView.observe(loop);
