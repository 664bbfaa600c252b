
// Pan and zoom, by pointer, wheel, buttons and keys.
const camera = { x: 0, y: 0, scale: 1, dragged: false };

function moveCamera(x, y, scale) {
	Object.assign(camera, { x, y, scale });
	byId("canvas").style.transform = `translate(${x}px, ${y}px) scale(${scale})`;
}

// fit shows all, unless that would take a scale below `smallest`. Then it shows the top.
function fit(smallest = 0) {
	const { clientWidth, clientHeight } = byId("viewport");
	const { offsetWidth: width, offsetHeight: height } = byId("canvas");
	const top = 32;
	const scale = Math.min(1.25, (clientWidth - 16) / width, Math.max(smallest, (clientHeight - top - 8) / height));
	moveCamera((clientWidth - width * scale) / 2, top + Math.max(0, (clientHeight - top - height * scale) / 2), scale);
}

function zoom(factor, x = byId("viewport").clientWidth / 2, y = byId("viewport").clientHeight / 2) {
	const scale = Math.min(8, Math.max(Math.min(0.02, camera.scale), camera.scale * factor));
	const change = scale / camera.scale;
	moveCamera(x - (x - camera.x) * change, y - (y - camera.y) * change, scale);
}

const pan = (x, y) => moveCamera(camera.x + x, camera.y + y, camera.scale);

function setUpViewport() {
	const viewport = byId("viewport");
	const zoomIn = () => zoom(1.3);
	const zoomOut = () => zoom(1 / 1.3);
	const keys = {
		ArrowLeft: () => pan(80, 0), ArrowRight: () => pan(-80, 0), ArrowUp: () => pan(0, 80), ArrowDown: () => pan(0, -80),
		"+": zoomIn, "=": zoomIn, "-": zoomOut, 0: () => fit(),
	};
	byId("zoom-in").onclick = zoomIn;
	byId("zoom-out").onclick = zoomOut;
	byId("zoom-fit").onclick = () => fit();
	viewport.onkeydown = (key) => {
		if (!keys[key.key] || key.ctrlKey || key.metaKey || key.altKey) return;
		key.preventDefault();
		keys[key.key]();
	};
	viewport.addEventListener("wheel", (wheel) => {
		const box = viewport.getBoundingClientRect();
		wheel.preventDefault();
		zoom(Math.exp(-wheel.deltaY * (wheel.deltaMode ? 0.05 : 0.002)), wheel.clientX - box.left, wheel.clientY - box.top);
	}, { passive: false });

	let grip;
	viewport.onpointerdown = (pointer) => {
		grip = { x: pointer.clientX, y: pointer.clientY, id: pointer.pointerId };
		camera.dragged = false;
	};
	viewport.onpointermove = (pointer) => {
		if (grip?.id !== pointer.pointerId || !pointer.buttons) return;
		const [x, y] = [pointer.clientX - grip.x, pointer.clientY - grip.y];
		// A hand that shakes a little still clicks.
		if (!camera.dragged && Math.hypot(x, y) < 4) return;
		viewport.setPointerCapture(pointer.pointerId);
		camera.dragged = true;
		Object.assign(grip, { x: pointer.clientX, y: pointer.clientY });
		pan(x, y);
	};
}
