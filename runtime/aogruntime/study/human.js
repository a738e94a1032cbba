const $ = (id) => document.getElementById(id);
const plan = JSON.parse($("plan").textContent);
const ink = $("screen").getContext("2d");
const FIXATION_MS = 400;
const LEAST_SIDE = 96; // Patches are enlarged, so that their pixels and not the eye's sharpness set the limit.
const answers = { study: plan.study, trials: [] };
const fileName = `answers-${new Date().toISOString().replace(/\D/g, "").slice(0, 17)}.json`;

const frame = () => new Promise(requestAnimationFrame);
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// `body` tells the state, and keys count only while one is awaited.
let listener = null;
let stopped = false;
const key = (state, wanted) => new Promise((resolve) => {
  document.body.dataset.state = state;
  listener = (event) => {
    if (!wanted.includes(event.key) && event.key !== "Escape") return;
    listener = null;
    document.body.dataset.state = "busy";
    resolve(event);
  };
});
addEventListener("keydown", (event) => {
  if ($("stage").hidden) return;
  if (event.key === " " || event.key === "Enter") event.preventDefault();
  if (event.key === "Escape") stopped = true;
  if (!event.repeat) listener?.(event);
});
addEventListener("beforeunload", (event) => {
  if (!$("stage").hidden && answers.trials.length) event.preventDefault();
});

function trialsOf(section) {
  return section.blocks.flatMap((block) =>
    Array.from({ length: block.positives + block.negatives }, (_, patch) => ({ block, patch })).slice(plan.demonstrated));
}

function shuffled(items) {
  return items.map((item) => [Math.random(), item]).sort((a, b) => a[0] - b[0]).map(([, item]) => item);
}

function cut(block, patch) {
  const zoom = Math.max(1, LEAST_SIDE / Math.sqrt(block.width * block.height));
  const [small, large] = [1, zoom].map((factor) => Object.assign(document.createElement("canvas"),
    { width: Math.round(block.width * factor), height: Math.round(block.height * factor) }));
  small.getContext("2d").drawImage(block.image, -patch * block.width, 0); // Alone, or its neighbours would bleed in.
  large.getContext("2d").drawImage(small, 0, 0, large.width, large.height);
  return large;
}

function show(picture) {
  const { width, height } = ink.canvas;
  ink.clearRect(0, 0, width, height);
  if (picture) ink.drawImage(picture, (width - picture.width) >> 1, (height - picture.height) >> 1);
}

async function runTrial({ block, patch }, glimpse) {
  const picture = cut(block, patch);
  show(null);
  const [x, y] = [ink.canvas.width / 2, ink.canvas.height / 2];
  ink.fillRect(x - 6, y - 1, 12, 2);
  ink.fillRect(x - 1, y - 6, 2, 12);
  await pause(FIXATION_MS);
  if (stopped) return;
  await frame();
  show(picture);
  const onset = performance.now();
  let event = null;
  const answered = key("trial", ["Enter", " "]).then((pressed) => (event = pressed));
  if (glimpse) {
    // Frames, not timers, decide what is on the screen. The patch goes at the frame nearest to the time.
    do await frame(); while (!event && performance.now() - onset < glimpse - 8);
  } else {
    await answered;
  }
  show(null);
  const shown = performance.now() - onset;
  await answered;
  if (stopped) return;
  answers.trials.push({
    block: block.number,
    patch,
    answer: event.key === "Enter",
    response_ms: Math.max(Math.round(event.timeStamp - onset), 0),
    shown_ms: Math.round(shown),
  });
}

async function runSection(section) {
  for (const block of section.blocks) {
    block.image = Object.assign(new Image(), { src: `data:image/png;base64,${block.png}` });
    await block.image.decode();
  }
  $("question").textContent = section.question;
  $("examples").replaceChildren(...section.blocks.slice(-3).flatMap((block) =>
    Array.from({ length: plan.demonstrated }, (_, patch) => cut(block, patch))));
  [$("briefing").hidden, $("testing").hidden] = [false, true];
  if (!stopped) await key("briefing", ["Enter"]);
  [$("briefing").hidden, $("testing").hidden] = [true, false];
  const trials = shuffled(trialsOf(section));
  for (const [done, trial] of trials.entries()) {
    if (stopped) return;
    $("count").textContent = `${done + 1} of ${trials.length}`;
    await runTrial(trial, section.glimpse);
  }
}

function save() {
  const href = URL.createObjectURL(new Blob([JSON.stringify(answers)], { type: "application/json" }));
  Object.assign(document.createElement("a"), { href, download: fileName }).click();
}

const boxes = plan.sections.map((section) => {
  const box = Object.assign(document.createElement("input"), { type: "checkbox", checked: true });
  const label = document.createElement("label");
  label.append(box, ` ${section.title}: ${trialsOf(section).length} patches`);
  $("sections").append(label);
  return box;
});
$("save").onclick = save;
$("start").onclick = async () => {
  [$("welcome").hidden, $("stage").hidden] = [true, false];
  for (const [number, section] of plan.sections.entries()) {
    if (boxes[number].checked && !stopped) await runSection(section);
  }
  [$("stage").hidden, $("done").hidden] = [true, false];
  $("saved").textContent = fileName;
  document.body.dataset.state = "done";
  save();
};
