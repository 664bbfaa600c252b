
// Pan and zoom, by pointer, fingers, wheel, buttons and keys. isMoved is set once the reader has changed the fitted view.
const camera = { x: 0, y: 0, scale: 1, isMoved: false };
// isDrag is set while the latest press of a pointer counts as a drag, and not as a click.
let isDrag = false;
const isNarrow = matchMedia("(max-width: 900px)");
// The caption and the buttons lie over the top of the viewport.
const margins = { top: 40, side: 8 };

function moveCamera(x, y, scale, isMoved = true) {
	Object.assign(camera, { x, y, scale, isMoved });
	byId("canvas").style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
	// Until the reader zooms, a finger that moves up or down scrolls the page.
	byId("viewport").classList.toggle("zoomed", isMoved && scale > fittingScale(canvasSize()) * 1.05);
}

const canvasSize = () => ({ width: byId("canvas").offsetWidth, height: byId("canvas").offsetHeight });

// fittingScale returns the scale at which all of a picture shows. A narrow page scrolls, so there it may be two windows high.
function fittingScale({ width, height }) {
	const { clientWidth, clientHeight } = byId("viewport");
	const byHeight = isNarrow.matches ? (2 * innerHeight - margins.top) / height : (clientHeight - margins.top - margins.side) / height;
	return Math.min(1.25, (clientWidth - 2 * margins.side) / width, byHeight);
}

// fit shows all, unless that would take a scale below `smallest`. Then it shows the middle of the top.
function fit(smallest = 0) {
	const size = canvasSize();
	const scale = Math.max(smallest, fittingScale(size));
	byId("diagram").style.setProperty("--fitted-height", `${size.height * scale + margins.top + margins.side}px`);
	const { clientWidth, clientHeight } = byId("viewport");
	moveCamera((clientWidth - size.width * scale) / 2, margins.top + Math.max(0, (clientHeight - margins.top - size.height * scale) / 2), scale, false);
}

function zoom(factor, x = byId("viewport").clientWidth / 2, y = byId("viewport").clientHeight / 2) {
	const scale = Math.min(8, Math.max(Math.min(0.02, camera.scale), camera.scale * factor));
	const change = scale / camera.scale;
	moveCamera(x - (x - camera.x) * change, y - (y - camera.y) * change, scale);
	switchOverviewByZoom(x, y, factor);
}

const pan = (x, y) => moveCamera(camera.x + x, camera.y + y, camera.scale);

function inViewport({ clientX, clientY }) {
	const box = byId("viewport").getBoundingClientRect();
	return { x: clientX - box.left, y: clientY - box.top };
}

function setUpPointers(viewport) {
	const grips = new Map();
	viewport.onpointerdown = (pointer) => {
		if (pointer.isPrimary) grips.clear();
		grips.set(pointer.pointerId, inViewport(pointer));
		isDrag = grips.size > 1;
	};
	viewport.onpointerup = viewport.onpointercancel = (pointer) => grips.delete(pointer.pointerId);
	viewport.onpointermove = (pointer) => {
		const [last, now] = [grips.get(pointer.pointerId), inViewport(pointer)];
		const distance = (a, b) => Math.hypot(a.x - b.x, a.y - b.y);
		// A hand that shakes a little still clicks.
		if (!last || !pointer.buttons || (!isDrag && distance(last, now) < 4)) return;
		viewport.setPointerCapture(pointer.pointerId);
		isDrag = true;
		const other = [...grips.values()].find((grip) => grip !== last);
		grips.set(pointer.pointerId, now);
		if (other) zoom(distance(now, other) / Math.max(1, distance(last, other)), other.x, other.y);
		else pan(now.x - last.x, now.y - last.y);
	};
}

function setUpViewport() {
	const viewport = byId("viewport");
	const zoomIn = () => zoom(1.3);
	const zoomOut = () => zoom(1 / 1.3);
	const keys = {
		ArrowLeft: () => pan(80, 0), ArrowRight: () => pan(-80, 0), ArrowUp: () => pan(0, 80), ArrowDown: () => pan(0, -80),
		"+": zoomIn, "=": zoomIn, "-": zoomOut, 0: fitWhole,
	};
	byId("zoom-in").onclick = zoomIn;
	byId("zoom-out").onclick = zoomOut;
	byId("zoom-fit").onclick = fitWhole;
	viewport.onkeydown = (key) => {
		if (!keys[key.key] || key.ctrlKey || key.metaKey || key.altKey) return;
		key.preventDefault();
		keys[key.key]();
	};
	viewport.addEventListener("wheel", (wheel) => {
		// A narrow page scrolls by the wheel, and zooms only with Ctrl, which is also how a touchpad reports a pinch.
		if (isNarrow.matches && !wheel.ctrlKey) return;
		const { x, y } = inViewport(wheel);
		wheel.preventDefault();
		zoom(Math.exp(-wheel.deltaY * (wheel.deltaMode ? 0.05 : 0.002)), x, y);
	}, { passive: false });
	setUpPointers(viewport);
}
