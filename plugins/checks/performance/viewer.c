/* The event display in the page: its controls, and the script that draws what
 * display.c lists. Points are flat lists of x, y and z, in 0.01 mm. */
#include "figures.h"

static const char controls[] =
    "<div id=\"display\"><button id=\"previous\">&#9664; event</button> "
    "<button id=\"next\">event &#9654;</button> &#8195;"
    "<button id=\"tilted\">3D</button> <button id=\"across\">x-y</button> "
    "<button id=\"along\">z-y</button> <button id=\"radial\">z-r</button> "
    "&#8195;<button id=\"closer\" aria-label=\"zoom in\">+</button> "
    "<button id=\"farther\" aria-label=\"zoom out\">&#8722;</button> "
    "<label><input type=\"checkbox\" id=\"outlines\" checked> sensors</label>\n"
    "<p class=\"key\"><span id=\"shown\"></span> <i class=\"soft\">pT under 1 "
    "GeV</i> <i class=\"medium\">1 to 3 GeV</i> <i class=\"hard\">over 3 "
    "GeV</i> "
    "<i class=\"fake\">fake</i></p>\n"
    "<svg id=\"scene\" role=\"img\" aria-label=\"event display\">"
    "<path class=\"sensors\"/><g id=\"paths\"></g><path class=\"hits\"/>"
    "<text id=\"ruler\" x=\"8\" y=\"548\"></text>"
    "<path d=\"M8 554h100\" stroke=\"#a0abba\"/></svg>\n"
    "<p id=\"values\"></p></div>\n";

/* In pieces that are short enough for page_add. */
#define SCRIPT(...) #__VA_ARGS__
/* clang-format off */
static const char *const script[] = {
SCRIPT(
    const $ = (id) => document.getElementById(id), scene = $("scene");
    const view = {};
    let shown = 0, tracks = [], drag = null;

    /* A helix of this curvature joins each point to the next. */
    function bend(points, curvature) {
        const line = points.slice(0, 3);
        for (let i = 3; i < points.length; i += 3) {
            const [x, y, z, toX, toY, toZ] = points.slice(i - 3, i + 3);
            const chord = Math.hypot(toX - x, toY - y);
            const half = Math.asin(Math.max(-1, Math.min(curvature * chord / 2, 1)));
            const pieces = Math.ceil(Math.abs(half) / 0.03);
            for (let k = 1; k < pieces; k++) {
                const t = k / pieces;
                const length = chord * Math.sin(half * t) / Math.sin(half);
                const phi = Math.atan2(toY - y, toX - x) - half * (1 - t);
                line.push(x + length * Math.cos(phi), y + length * Math.sin(phi),
                          z + t * (toZ - z));
            }
            line.push(toX, toY, toZ);
        }
        return line;
    }

    /* In the radial view, r has the sign of `side`, or else of y. */
    function project(points, side) {
        const flat = [];
        const [cosYaw, sinYaw] = [Math.cos(view.yaw), Math.sin(view.yaw)];
        const [cosPitch, sinPitch] = [Math.cos(view.pitch), Math.sin(view.pitch)];
        for (let i = 0; i < points.length; i += 3) {
            const x = points[i], y = points[i + 1], z = points[i + 2];
            const right = view.radial ? z : x * cosYaw + z * sinYaw;
            const up = view.radial
                ? Math.hypot(x, y) * ((side ?? y) < 0 ? -1 : 1)
                : y * cosPitch - (z * cosYaw - x * sinYaw) * sinPitch;
            flat.push([view.x + view.scale * right, view.y - view.scale * up]);
        }
        return flat;
    }
),
SCRIPT(
    const spell = (point) => point[0].toFixed(1) + " " + point[1].toFixed(1);
    const path = (flat) => flat.length ? "M" + flat.map(spell).join("L") : "";

    function draw() {
        const outlines = $("outlines").checked ? sensors : [];
        const distinct = new Set(outlines.map((s) => path(project(s, s[1])) + "Z"));
        scene.querySelector(".sensors").setAttribute("d", [...distinct].join(""));
        scene.querySelector(".hits").setAttribute("d",
            project(events[shown].hits).map((p) => "M" + spell(p) + "h0").join(""));
        for (const track of tracks) {
            track.flat = project(track.line, track.side);
            track.element.setAttribute("d", path(track.flat));
        }
        $("ruler").textContent = Number((1 / view.scale).toPrecision(3)) + " mm";
    }

    /* Turns to a side, and fits everything into the frame. */
    function look(yaw, pitch, radial) {
        Object.assign(view, {yaw, pitch, radial, scale: 1, x: 0, y: 0});
        const low = [-1, -1], high = [1, 1];
        for (const points of [events[shown].hits, ...sensors]) {
            for (const point of project(points)) {
                for (const i of [0, 1]) {
                    low[i] = Math.min(low[i], point[i]);
                    high[i] = Math.max(high[i], point[i]);
                }
            }
        }
        const {width, height} = scene.getBoundingClientRect();
        view.scale = 0.95 * Math.min((width || 1) / (high[0] - low[0]),
                                     (height || 1) / (high[1] - low[1]));
        view.x = (width - view.scale * (low[0] + high[0])) / 2;
        view.y = (height - view.scale * (low[1] + high[1])) / 2;
        draw();
    }

    function zoom(factor, x = scene.clientWidth / 2, y = scene.clientHeight / 2) {
        view.scale *= factor;
        view.x = x + factor * (view.x - x);
        view.y = y + factor * (view.y - y);
        draw();
    }
),
SCRIPT(
    function makeTrack([id, fake, hits, holes, ndf, d0, z0, phi, theta, qop, chi2, points]) {
        const pt = Math.sin(theta) / Math.abs(qop);
        const element = document.createElementNS(scene.namespaceURI, "path");
        element.setAttribute("class", "track " +
            (fake ? "fake" : pt < 1 ? "soft" : pt < 3 ? "medium" : "hard"));
        const text = [
            "track " + id + (fake ? " (fake)" : "") + ": pT " +
                (qop ? pt.toPrecision(4) + " GeV" : "not fitted"),
            "η " + (-Math.log(Math.tan(theta / 2))).toFixed(3),
            "φ " + phi.toFixed(3), "charge " + Math.sign(qop),
            "d0 " + d0.toFixed(3) + " mm", "z0 " + z0.toFixed(3) + " mm",
            hits + " hits", holes + " holes",
            "χ² " + chi2.toFixed(1) + " / " + ndf].join(", ");
        const curvature = -Math.sign(qop) * events[shown].bz / pt / 100;
        return {element, text, side: Math.sin(phi), line: bend(points, curvature)};
    }

    function choose(chosen) {
        tracks.forEach((t) => t.element.classList.toggle("chosen", t === chosen));
        $("values").textContent = chosen ? chosen.text :
            "Drag to turn, with Shift to move; scroll to zoom; click on a track.";
    }

    function open(index) {
        shown = (index + events.length) % events.length;
        tracks = events[shown].tracks.map(makeTrack);
        $("paths").replaceChildren(...tracks.map((track) => track.element));
        $("shown").textContent =
            events[shown].title + " (" + (shown + 1) + " of " + events.length + ")";
        choose(null);
    }
),
SCRIPT(
    /* Tracks are thin, so a click may miss by a few pixels. */
    function nearest(x, y) {
        let best = null, least = 8;
        for (const track of tracks) {
            for (let i = 1; i < track.flat.length; i++) {
                const [ax, ay] = track.flat[i - 1];
                const dx = track.flat[i][0] - ax, dy = track.flat[i][1] - ay;
                const along = ((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1);
                const t = Math.max(0, Math.min(along, 1));
                const distance = Math.hypot(ax + t * dx - x, ay + t * dy - y);
                if (distance < least) {
                    [best, least] = [track, distance];
                }
            }
        }
        return best;
    }

    function place(e) {
        const frame = scene.getBoundingClientRect();
        return [e.clientX - frame.left, e.clientY - frame.top];
    }

    scene.onpointerdown = (e) => { drag = {at: place(e), way: 0}; };
    scene.onpointermove = (e) => {
        if (!drag || !e.buttons) {
            return;
        }
        const at = place(e), dx = at[0] - drag.at[0], dy = at[1] - drag.at[1];
        drag = {at, way: drag.way + Math.hypot(dx, dy)};
        if (e.shiftKey || view.radial) {
            view.x += dx;
            view.y += dy;
        } else {
            view.yaw += dx / 150;
            view.pitch += dy / 150;
        }
        draw();
    };
    scene.onclick = (e) => {
        if (!drag || drag.way < 4) {
            choose(tracks.find((t) => t.element === e.target) ?? nearest(...place(e)));
        }
        drag = null;
    };
    scene.addEventListener("wheel", (e) => {
        e.preventDefault();
        zoom(Math.pow(1.25, -Math.sign(e.deltaY)), ...place(e));
    }, {passive: false});
),
SCRIPT(
    $("previous").onclick = () => { open(shown - 1); draw(); };
    $("next").onclick = () => { open(shown + 1); draw(); };
    $("tilted").onclick = () => look(1, 0.3, false);
    $("across").onclick = () => look(0, 0, false);
    $("along").onclick = () => look(Math.PI / 2, 0, false);
    $("radial").onclick = () => look(Math.PI / 2, 0, true);
    $("closer").onclick = () => zoom(1.5);
    $("farther").onclick = () => zoom(1 / 1.5);
    $("outlines").onchange = draw;
    open(0);
    $("tilted").click();
)};
/* clang-format on */

void display_as_html(const display_t *display, page_t *page)
{
    if (!display->n_events) {
        return;
    }
    page_add(page, "%s<script>(() => {\nconst sensors = ", controls);
    page_append(page, &display->sensors);
    page_add(page, ";\nconst events = [");
    for (uint32_t i = 0; i < display->n_events; i++) {
        page_append(page, &display->events[i]);
    }
    page_add(page, "];\n");
    for (uint32_t i = 0; i < SG_COUNT(script); i++) {
        page_add(page, "%s\n", script[i]);
    }
    page_add(page, "})();</script>\n");
}
