// Draws points into a depth buffer on a 2D canvas, so the report needs no library and no GPU.

const { colors, scenes } = JSON.parse(document.getElementById("data").textContent);
const canvas = document.getElementById("view");
const form = document.getElementById("controls");
const controls = form.elements;

const PLAIN = { background: [150, 150, 156], measured: [255, 255, 255] }; // the rest is by part
const camera = { yaw: 2.6, pitch: 0.6, target: [0, 0, 0], radius: 1 };

for (const owner of scenes.flatMap((scene) => [scene, ...scene.objects])) {
  for (const [name, text] of Object.entries(owner.layers)) {
    const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
    owner.layers[name] = new Float32Array(bytes.buffer); // x, y, z, part
  }
}

const currentScene = () => scenes[controls.scene.selectedIndex];
const currentObject = () => currentScene().objects[controls.object.selectedIndex - 1];

/** The camera's right, up and backward directions. */
function basis() {
  const [cy, sy] = [Math.cos(camera.yaw), Math.sin(camera.yaw)];
  const [cp, sp] = [Math.cos(camera.pitch), Math.sin(camera.pitch)];
  return [[-sy, cy, 0], [-cy * sp, -sy * sp, cp], [cy * cp, sy * cp, sp]];
}

function drawLayer(image, depths, name, rows) {
  const { width, height, data } = image;
  const scale = height / 2 / camera.radius;
  const dot = (name in PLAIN ? 1 : 2) * (currentObject() ? 2 : 1);
  const size = Math.ceil(dot * devicePixelRatio);
  const [right, up, back] = basis();
  const [tx, ty, tz] = camera.target;
  // Measured points are also in the output, and would be hidden by themselves.
  const lift = name === "measured" ? 0.002 * camera.radius : 0;
  for (let i = 0; i < rows.length; i += 4) {
    const [x, y, z] = [rows[i] - tx, rows[i + 1] - ty, rows[i + 2] - tz];
    const left = Math.round(width / 2 + scale * (x * right[0] + y * right[1]));
    const top = Math.round(height / 2 - scale * (x * up[0] + y * up[1] + z * up[2]));
    if (left < 0 || top < 0 || left + size > width || top + size > height) continue;
    const near = x * back[0] + y * back[1] + z * back[2] + lift;
    const color = PLAIN[name] ?? colors[rows[i + 3] % colors.length];
    const light = 0.85 + 0.3 * Math.tanh((2 * near) / camera.radius);
    for (let row = top; row < top + size; row++) {
      for (let pixel = row * width + left; pixel < row * width + left + size; pixel++) {
        if (near <= depths[pixel]) continue;
        depths[pixel] = near;
        for (let channel = 0; channel < 3; channel++) {
          data[4 * pixel + channel] = color[channel] * light;
        }
        data[4 * pixel + 3] = 255;
      }
    }
  }
}

function draw() {
  canvas.width = Math.max(canvas.clientWidth * devicePixelRatio, 1);
  canvas.height = Math.max(canvas.clientHeight * devicePixelRatio, 1);
  const image = new ImageData(canvas.width, canvas.height);
  const depths = new Float32Array(canvas.width * canvas.height).fill(-Infinity);
  const shown = currentObject() ? [currentObject()] : currentScene().objects;
  for (const owner of [currentScene(), ...shown]) {
    for (const [name, rows] of Object.entries(owner.layers)) {
      if (controls[name]?.checked) drawLayer(image, depths, name, rows);
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function aim() {
  const reaches = currentScene().objects.map((item) => Math.hypot(...item.center) + item.radius);
  const middling = reaches.sort((a, b) => a - b)[reaches.length >> 1];
  camera.target = currentObject()?.center ?? [0, 0, 0];
  camera.radius = currentObject()?.radius ?? middling;
}

function showScene() {
  const { objects } = currentScene();
  const names = ["All objects", ...objects.map((item) => item.name)];
  controls.object.replaceChildren(...names.map((name) => new Option(name)));
  const legend = new Map();
  for (const { category, parts } of objects) {
    parts.forEach((part, i) => legend.set(`${category} ${part}`, colors[i % colors.length]));
  }
  const entries = [...legend].map(([text, color]) => {
    const entry = document.createElement("span");
    entry.textContent = text;
    entry.style.borderColor = `rgb(${color})`;
    return entry;
  });
  document.getElementById("legend").replaceChildren(...entries, "Measured points are white.");
  aim();
}

function rotate(across, down) {
  camera.yaw -= across;
  camera.pitch = Math.min(Math.max(camera.pitch + down, -Math.PI / 2), Math.PI / 2);
}

function move(across, down) {
  const [right, up] = basis();
  const step = (2 * camera.radius) / canvas.clientHeight;
  camera.target = camera.target.map((at, i) => at + step * (down * up[i] - across * right[i]));
}

const KEYS = {
  ArrowLeft: () => rotate(-0.1, 0),
  ArrowRight: () => rotate(0.1, 0),
  ArrowUp: () => rotate(0, -0.1),
  ArrowDown: () => rotate(0, 0.1),
  "+": () => (camera.radius /= 1.2),
  "-": () => (camera.radius *= 1.2),
};

let pointer;
canvas.onpointerdown = (event) => {
  pointer = event;
  canvas.setPointerCapture(event.pointerId);
};
canvas.onpointermove = (event) => {
  if (!canvas.hasPointerCapture(event.pointerId)) return;
  const [across, down] = [event.clientX - pointer.clientX, event.clientY - pointer.clientY];
  pointer = event;
  if (event.shiftKey) move(across, down);
  else rotate(across / 200, down / 200);
  draw();
};
canvas.onwheel = (event) => {
  event.preventDefault();
  camera.radius *= Math.exp(event.deltaY / 600);
  draw();
};
canvas.onkeydown = (event) => {
  if (!(event.key in KEYS) || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  KEYS[event.key]();
  draw();
};
controls.scene.onchange = showScene;
controls.object.onchange = aim;
form.onchange = onresize = draw;

controls.scene.replaceChildren(...scenes.map((scene) => new Option(scene.name)));
showScene();
draw();
